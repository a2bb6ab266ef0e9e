import { refuse } from "../../diagnostics/error.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { bitsOf, type ElementType } from "../../tensor/element-type.ts";
import type { Definition } from "./definition.ts";
import {
  hasPackedHeads,
  packHeads,
  scaleFactors,
  sharedType,
  swapSequenceAndHeads,
  unpackHeads,
  withHeadsOf,
} from "./heads.ts";
import { typeAttribute, workingType } from "./precision.ts";
import { combined, joined, positions, sizeAt } from "./sizes.ts";

const MASK = 3;
const PAST_KEY = 4;
const PAST_VALUE = 5;
const VALID_LENGTHS = 6;

/** From version 24, a mask may be shorter than the keys, and hides the rest. */
function padMask(op: Primitives, node: Node, bias: Value, keys: Value, hidden: Value): Value {
  const maskShape = op.facts.shape(node.input(MASK));
  const length = maskShape?.at(-1);
  const fits = length !== undefined && length === op.facts.shape(keys)?.[2];
  if (node.opset < 24 || fits || maskShape?.length === 0) return bias;
  const missing = combined(op, sizeAt(op, keys, 2), "Sub", sizeAt(op, bias, -1));
  const zeros = new Array<number>(2 * (maskShape?.length ?? 1) - 1).fill(0);
  return op.call("Pad", [
    bias,
    op.ints(joined(op, [...zeros, missing])),
    hidden,
    maskShape ? undefined : op.ints([-1]),
  ]);
}

/** How many keys a query sees on one side of its own position. Undefined if that side has no bound. */
function windowSize(node: Node, side: "left" | "right"): number | undefined {
  const size = node.get("int", `${side}_window_size`) ?? -1;
  if (size < -1) refuse("attribute-range", `${side}_window_size of Attention is ${size}`, "use -1 for no bound");
  return size < 0 ? undefined : Math.min(size, Number.MAX_SAFE_INTEGER);
}

export const hasWindow = (node: Node): boolean => (windowSize(node, "left") ?? windowSize(node, "right")) !== undefined;

/** The position of each query among the keys, as a column. Queries follow the past, or end at the last valid key. */
function queryPositions(op: Primitives, node: Node, query: Value): Value {
  const [past, validLengths] = [node.inputs[PAST_KEY], node.inputs[VALID_LENGTHS]];
  const rows = op.Unsqueeze(positions(op, sizeAt(op, query, 2)), [1]);
  if (past) return op.Add(rows, op.Shape(past, 2, 3));
  return validLengths ? op.Add(rows, op.Unsqueeze(op.Sub(validLengths, op.Shape(query, 2, 3)), [1, 2, 3])) : rows;
}

/** What the masks add to the scores; undefined without any. */
function biasOf(op: Primitives, node: Node, query: Value, keys: Value, type: ElementType): Value | undefined {
  const [mask, validLengths] = [node.inputs[MASK], node.inputs[VALID_LENGTHS]];
  const [shown, hidden] = [op.scalar(0, type), op.scalar(-Infinity, type)];
  const columns = positions(op, sizeAt(op, keys, 2));
  const terms: Value[] = [];
  if (mask) {
    const bias = op.elementOf(mask) === "bool" ? op.Where(mask, shown, hidden) : op.cast(mask, type);
    terms.push(padMask(op, node, bias, keys, hidden));
  }
  const [left, right] = [windowSize(node, "left"), node.int("is_causal") ? 0 : windowSize(node, "right")];
  const rows = queryPositions(op, node, query);
  const moved = (by: number): Value => (by === 0 ? rows : op.Add(rows, op.scalar(by, "int64")));
  if (right !== undefined) terms.push(op.Where(op.Less(moved(right), columns), hidden, shown));
  if (left !== undefined) terms.push(op.Where(op.Less(columns, moved(-left)), hidden, shown));
  if (validLengths) terms.push(op.Where(op.Less(columns, op.Unsqueeze(validLengths, [1, 2, 3])), shown, hidden));
  return terms.length === 0 ? undefined : terms.reduce((sum, term) => op.Add(sum, term));
}

function softCapped(op: Primitives, node: Node, scores: Value, type: ElementType): Value {
  if (node.float("softcap") === 0) return scores;
  const cap = op.scalar(node.float("softcap"), type);
  return op.Mul(op.call("Tanh", [op.Div(scores, cap)]), cap);
}

const softmaxTypeOf = (op: Primitives, node: Node): ElementType =>
  typeAttribute(node, "softmax_precision", () => sharedType(op, node));

function losesPrecision(op: Primitives, node: Node): boolean {
  const [data, softmax] = [sharedType(op, node), softmaxTypeOf(op, node)];
  return softmax !== data && bitsOf(softmax) <= bitsOf(data);
}

/** A causal mask alone shows the first key to every query. */
const mayHideRows = (node: Node): boolean =>
  Boolean(node.inputs[MASK] ?? node.inputs[VALID_LENGTHS]) || windowSize(node, "left") !== undefined;

function zeroHiddenRows(op: Primitives, weights: Value, bias: Value, type: ElementType): Value {
  const peak = op.facts.shape(bias)?.length === 0 ? bias : op.reduce("ReduceMax", bias, [-1]);
  return op.Where(op.binary("Equal", peak, op.scalar(-Infinity, type)), op.scalar(0, type), weights);
}

function attentionWith(op: Primitives, node: Node, softmaxType: ElementType): Ports {
  const type = sharedType(op, node);
  const given = [0, 1, 2].map((i) => node.input(i));
  const isPacked = hasPackedHeads(op, node, "q_num_heads", given);
  const [query, newKeys, newValues] = given.map((input, i) =>
    isPacked
      ? swapSequenceAndHeads(op, unpackHeads(op, input, node.int(i === 0 ? "q_num_heads" : "kv_num_heads")))
      : input,
  );
  const afterPast = (past: Value | undefined, fresh: Value): Value => (past ? op.Concat([past, fresh], 2) : fresh);
  const keys = afterPast(node.inputs[PAST_KEY], newKeys);
  const values = afterPast(node.inputs[PAST_VALUE], newValues);

  const [queryFactor, keyFactor] = scaleFactors(op, node, query, type);
  const keyColumns = op.Transpose(withHeadsOf(op, keys, query), [0, 1, 3, 2]);
  const scores = op.call("MatMul", [op.Mul(query, queryFactor), op.Mul(keyColumns, keyFactor)]);
  const capped = softCapped(op, node, scores, type);
  const bias = biasOf(op, node, query, keys, type);
  const biased = bias ? op.Add(capped, bias) : capped;
  const softmax = op.cast(op.call("Softmax", [op.cast(biased, softmaxType)]), type);
  const weights = bias && mayHideRows(node) ? zeroHiddenRows(op, softmax, bias, type) : softmax;
  const y = op.call("MatMul", [weights, withHeadsOf(op, values, query)]);

  const stage = [scores, capped, biased, weights][node.int("qk_matmul_output_mode")] ?? scores;
  const results = [isPacked ? packHeads(op, swapSequenceAndHeads(op, y)) : y, keys, values, stage];
  return node.outputs.map((output, i) => output && results[i]);
}

export const attention: Definition = {
  opType: "Attention",
  example: { inputs: [{ shape: [2, 4, 3, 8] }, { shape: [2, 2, 5, 8] }, { shape: [2, 2, 5, 8] }, { shape: [3, 5] }] },
  documented: (op, node) => attentionWith(op, node, softmaxTypeOf(op, node)),
  corrected: {
    reason: "takes the softmax in less precision than the data if asked to",
    applies: losesPrecision,
    body: (op, node) => attentionWith(op, node, workingType(sharedType(op, node))),
  },
};

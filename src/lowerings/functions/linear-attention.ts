import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { tensorType } from "../../tensor/value-type.ts";
import type { Body } from "../lowering.ts";
import { atMostOne } from "../reshape.ts";
import { choiceOf } from "./choice.ts";
import type { Definition } from "./definition.ts";
import { defaultScale, packHeads, repeatHeads, sharedType, unpackHeads } from "./heads.ts";
import { combined, joined, mayBeEmpty, type Size, sizeAt, withoutNames } from "./sizes.ts";

const PAST_STATE = 3;
const DECAY = 4;
const BETA = 5;

/** One token, as [batch, heads, size]. */
interface Token {
  readonly key: Value;
  readonly value: Value;
  readonly decay: Value | undefined;
  readonly beta: Value | undefined;
}

/** The state is [batch, heads, key size, value size]. */
function nextState(op: Primitives, state: Value, { key, value, decay, beta }: Token): Value {
  const decayed = decay ? op.Mul(state, op.Unsqueeze(op.call("Exp", [decay]), [3])) : state;
  const keyColumn = op.Unsqueeze(key, [3]);
  const recalled = (): Value => op.Squeeze(op.call("MatMul", [op.Transpose(decayed, [0, 1, 3, 2]), keyColumn]), [3]);
  const written = beta ? op.Mul(beta, op.Sub(value, recalled())) : value;
  return op.Add(decayed, op.call("MatMul", [keyColumn, op.Unsqueeze(written, [2])]));
}

const swapBatchAndTime = (op: Primitives, data: Value): Value => op.Transpose(data, [1, 0, 2, 3]);

function firstState(op: Primitives, node: Node, heads: number): Value {
  const past = node.inputs[PAST_STATE];
  if (past) return op.cast(past, "float32");
  const [keySize, valueSize] = [1, 2].map((i) => combined(op, sizeAt(op, node.input(i), 2), "Div", heads));
  return op.filled(joined(op, [sizeAt(op, node.input(0), 0), heads, keySize, valueSize]), 0, "float32");
}

/** Gives empty sequences one token of zeros, which leaves the state as it is. */
function withOneTokenAtLeast(op: Primitives, sequences: readonly Value[], length: Size): Value[] {
  const missing = combined(op, 1, "Sub", typeof length === "number" ? Math.min(length, 1) : atMostOne(op, length));
  const pads = op.ints(joined(op, [0, 0, 0, 0, missing, 0, 0, 0]));
  return sequences.map((sequence) => op.withInts("Pad", sequence, { pads })[0]);
}

const recurrence =
  (padsEmpty: boolean): Body =>
  (op, node) => {
    const type = sharedType(op, node);
    const rule = choiceOf(node, "update_rule", ["linear", "gated", "delta", "gated_delta"]);
    const [isGated, isDelta] = [rule.includes("gated"), rule.includes("delta")];
    const [queryHeads, heads] = [node.int("q_num_heads"), node.int("kv_num_heads")];
    const sequences = [
      unpackHeads(op, node.input(0), queryHeads),
      ...(isGated ? [1, 2, DECAY] : [1, 2]).map((i) => unpackHeads(op, node.input(i), heads)),
      ...(isDelta ? [op.Unsqueeze(node.input(BETA), [3])] : []),
    ].map((sequence) => swapBatchAndTime(op, sequence));
    const headSize = combined(op, sizeAt(op, node.input(0), 2), "Div", queryHeads);
    const scale = node.float("scale")
      ? op.scalar(node.float("scale"), "float32")
      : defaultScale(op, headSize, "float32", false);

    const start = firstState(op, node, heads);
    const stateType = tensorType("float32", withoutNames(op.facts.shape(start)));
    const tokenTypes = sequences.map((sequence) => tensorType(type, withoutNames(op.facts.shape(sequence))?.slice(1)));
    const step = ([state, ...token]: Value[]): Value[] => {
      const [query, key, value, ...gates] = token.map((part) => op.cast(part, "float32"));
      const next = nextState(op, state, {
        key,
        value,
        decay: isGated ? gates[0] : undefined,
        beta: isDelta ? gates.at(-1) : undefined,
      });
      const read = op.call("MatMul", [op.Unsqueeze(query, [2]), repeatHeads(op, next, heads, queryHeads)]);
      return [next, op.cast(op.Mul(scale, op.Squeeze(read, [2])), type)];
    };
    const body = op.subgraph("step", [stateType, ...tokenTypes], step, [stateType, tensorType(type)]);
    const length = sizeAt(op, node.input(0), 1);
    const scanned = padsEmpty ? withOneTokenAtLeast(op, sequences, length) : sequences;
    const [last, all] = op.callMany("Scan", [start, ...scanned], { body, num_scan_inputs: sequences.length }, 2);
    const outputs = padsEmpty ? op.Slice(all, [0], joined(op, [length]), [0]) : all;
    return [packHeads(op, swapBatchAndTime(op, outputs)), op.castLike(last, node.inputs[PAST_STATE] ?? node.input(0))];
  };

export const linearAttention: Definition = {
  opType: "LinearAttention",
  example: {
    inputs: [
      { shape: [2, 3, 16] },
      { shape: [2, 3, 8] },
      { shape: [2, 3, 8] },
      undefined,
      { shape: [2, 3, 8] },
      { shape: [2, 3, 2] },
    ],
    settings: { q_num_heads: 4, kv_num_heads: 2 },
  },
  documented: recurrence(false),
  corrected: {
    reason: "fails on a sequence of length 0, which Scan refuses",
    applies: (op, node) => mayBeEmpty(op, node.input(0), 1),
    body: recurrence(true),
  },
};

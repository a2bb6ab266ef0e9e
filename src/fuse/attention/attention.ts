import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import { trimmedPorts } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { combined, joined, type Size, sizeAt, sizesOf } from "../../lowerings/functions/sizes.ts";
import type { Dim } from "../../tensor/value-type.ts";
import { staticSizeOf } from "../../tensor/value-type.ts";
import type { Finder, Operands, Proposal, Rejection } from "../proposal.ts";
import { exactly, ONE, sameAmount } from "../view/amount.ts";
import { standardName } from "../view/operators.ts";
import { chainOf, hasOneDataUse, hasOneUse, inputFrom, unlessIdentity, withLayouts } from "./chain.ts";
import { arranged, type Core, coreOf } from "./core.ts";
import { MASKED_SCORES, maskDeviation, nodeDeviation } from "./deviations.ts";
import { type Factor, productOf } from "./factor.ts";
import { packed, sameAxes } from "./layout.ts";
import { biasFrom, finiteFillOf, hiddenRows, type Masks, maskFault, maskFrom, readMasks, spreadMask } from "./masks.ts";
import { type HeadOperands, headOperandsOf, type MatchScope } from "./operands.ts";
import type { AttentionSizes } from "./positions.ts";
import { MATRIX_PRODUCTS } from "./products.ts";
import { isMasking } from "./scores.ts";
import { type FourthOutput, faultOf, fourthOutputOf, guardsNaN, scalingIn } from "./stages.ts";
import { withStatedWidth } from "./stated-width.ts";

/** The largest match is tried first. The last one replaces no value that another node reads, even for its shape. */
const SCOPES: readonly MatchScope[] = [
  { mayReplace: hasOneDataUse, takesPast: true, readsMasks: true },
  { mayReplace: hasOneDataUse, takesPast: false, readsMasks: true },
  { mayReplace: hasOneDataUse, takesPast: false, readsMasks: false },
  { mayReplace: hasOneUse, takesPast: false, readsMasks: false },
];

const ARITHMETIC_ONLY: MatchScope = {
  mayReplace: ({ producer }) => ["Cast", "Div", "Identity", "Mul", "Transpose"].includes(standardName(producer)),
  takesPast: false,
  readsMasks: false,
};

/** A match with up to this many products of a query's and a key's elements is verified as a whole. */
const LARGEST_WHOLE = 2 ** 16;

interface Match {
  readonly core: Core;
  readonly heads: HeadOperands;
  readonly masks: Masks;
  readonly extent: AttentionSizes;
  /** Undefined for the default of a head size that is not static. */
  readonly scale: number | undefined;
  readonly fourth: FourthOutput | undefined;
}

/** The usual scale is written exactly where the model has it rounded. */
function scaleFrom(factor: Factor | undefined, headSize: Dim): Pick<Match, "scale"> | undefined {
  if (!factor) return undefined;
  const { amount, size, power } = factor;
  if (power !== 0)
    return size === headSize && power === -0.5 && sameAmount(amount, ONE) ? { scale: undefined } : undefined;
  const usual = typeof headSize === "number" ? exactly(headSize ** -0.5) : amount;
  const scale = Math.fround(sameAmount(amount, usual) ? usual.value : amount.value);
  return scale !== 0 && Number.isFinite(scale) ? { scale } : undefined;
}

function operandsOf(op: Primitives, { core, heads, masks, extent, scale, fourth }: Match): Operands {
  const [given, key, value] = heads.sources.map((source) => inputFrom(op, source));
  const [pastKey, pastValue] = heads.caches?.map(({ past }) => past) ?? [];
  const [type, softmaxType] = [given, core.weighting.start.input(0)].map((operand) => op.elementOf(operand));
  const sizes = (): Size[] => [
    sizeAt(op, given, -2),
    combined(op, sizeAt(op, key, -2), "Add", pastKey ? sizeAt(op, pastKey, 2) : 0),
  ];
  // For a boolean mask, ONNX Runtime would put the lowest float into the fourth output in place of -Infinity.
  const bare = (fourth?.mode === MASKED_SCORES ? biasFrom : maskFrom)(op, masks.rest, type);
  const spread = bare && spreadMask(op, bare, extent, masks.isShort ?? false, sizes);
  const lacksHeads = spread && core.value.shape.length === 3 && op.rankOf(spread) === 3;

  // Runtimes want a positive scale.
  let query = scale !== undefined && scale < 0 ? op.call("Neg", [given]) : given;
  // A row that is filled throughout has equal weights, as has one whose query is 0.
  const fill = finiteFillOf(masks.rest);
  if (bare && fill !== undefined) query = op.Where(hiddenRows(op, bare, fill), op.scalar(0, type), query);
  return {
    inputs: [
      query,
      key,
      withStatedWidth(op, value),
      lacksHeads ? op.Unsqueeze(spread, [1]) : spread,
      pastKey,
      pastValue,
      masks.validLengths,
    ],
    settings: {
      is_causal: masks.isCausal || undefined,
      kv_num_heads: heads.headCounts?.[1],
      q_num_heads: heads.headCounts?.[0],
      qk_matmul_output_mode: fourth?.mode || undefined,
      scale: scale && Math.abs(scale),
      softcap: scalingIn(core).cap,
      softmax_precision: softmaxType === type ? undefined : softmaxType,
    },
  };
}

/** Runtimes disagree about a row that shows no key, so a model that wants zeros there gets them explicitly. */
function withZeroedRows(op: Primitives, result: Value, { masks }: Match): Value {
  const bias = biasFrom(op, masks.rest, op.elementOf(result));
  return bias ? op.Where(hiddenRows(op, bias, -Infinity), op.scalarLike(0, result), result) : result;
}

/** The native result in the axes that the model's second product gives it. */
function asProduct(op: Primitives, native: Value, { perm, foldedHeads }: Core["result"]): Value {
  const folded =
    foldedHeads === undefined ? native : op.Reshape(native, op.ints(joined(op, [-1, ...sizesOf(op, native, 2)])));
  const inverse = unlessIdentity(perm.map((_, axis) => perm.indexOf(axis)));
  return inverse ? op.Transpose(folded, inverse) : folded;
}

function finishFor(output: Value, match: Match): Proposal["finish"] {
  const { result } = match.core;
  const isTurned = output === result.value && (result.foldedHeads ?? unlessIdentity(result.perm)) !== undefined;
  const isGuarded = guardsNaN(match.core);
  if (!isTurned && !isGuarded) return undefined;
  return (op, native) => {
    const guarded = isGuarded ? withZeroedRows(op, native, match) : native;
    return isTurned ? asProduct(op, guarded, result) : guarded;
  };
}

function proposalFor(output: Value, match: Match): Proposal {
  const { core, heads, masks, fourth, extent } = match;
  const outputs = [output, heads.caches?.[0].present, heads.caches?.[1].present, fourth?.value];
  return {
    outputs: trimmedPorts(outputs),
    anchor: core.weighting.start,
    isProven: true,
    operands: (op) => operandsOf(op, match),
    finish: finishFor(output, match),
    onnxruntimeFault: nodeDeviation(core, masks, fourth, extent) ?? maskDeviation(masks, fourth),
  };
}

function extentOf({ query, key }: Core, { caches }: HeadOperands, facts: Facts): AttentionSizes {
  const past = caches ? facts.shape(caches[0].past)?.[2] : 0;
  return { batch: query.shape[0], queries: query.shape.at(-2), keys: key.shape.at(-2), past };
}

/** Separates the causal mask and the valid lengths from the rest. Zeroing hidden rows needs all masks in one. */
function masksOf(core: Core, extent: AttentionSizes, readsMasks: boolean, facts: Facts): Masks {
  const given = core.scoring.steps.filter(isMasking);
  if (!readsMasks || given.some(({ foldedHeads }) => foldedHeads !== undefined)) return { rest: given };
  const isGuarded = core.weighting.steps.some(({ kind }) => kind === "guard");
  const takesLengths = core.weighting.start.opset >= 24 && extent.past === 0;
  const masks = readMasks(given, isGuarded, extent, takesLengths, facts);
  const isMixed = masks.validLengths !== undefined || (masks.isCausal && masks.rest.length > 0);
  return isMixed && guardsNaN(core) ? { rest: given } : masks;
}

function matchOf(core: Core, heads: HeadOperands, { readsMasks }: MatchScope, facts: Facts): Match | undefined {
  const headSize = core.query.shape.at(-1);
  const scaled = scaleFrom(productOf(heads.factor, scalingIn(core).factor), headSize);
  const extent = extentOf(core, heads, facts);
  const masks = masksOf(core, extent, readsMasks, facts);
  return scaled && { core, heads, masks, extent, fourth: fourthOutputOf(core, facts), ...scaled };
}

/** Reshapes and causal masks hold sizes as constants. Without them, probes can have any size. */
function arithmeticPartOf(core: Core, facts: Facts): Proposal | undefined {
  const work = staticSizeOf([...core.query.shape, core.key.shape.at(-2)]);
  const heads = work > LARGEST_WHOLE ? headOperandsOf(core, ARITHMETIC_ONLY, false, facts) : undefined;
  const match = heads && matchOf(core, heads, ARITHMETIC_ONLY, facts);
  return match && proposalFor(core.result.value, match);
}

function* proposalsAt(output: Value, facts: Facts): Generator<Proposal | Rejection> {
  const chain = chainOf(output, facts, (value) => value === output || hasOneDataUse(value));
  const mixing = chain.at(-1)?.value.producer as Node | undefined;
  const core = mixing && MATRIX_PRODUCTS.includes(standardName(mixing)) ? coreOf(mixing, facts) : undefined;
  if (!core) return;
  if ("reason" in core) return yield core;
  const anchor = core.weighting.start;
  const given = core.scoring.steps.filter(isMasking);
  const fault = faultOf(core, facts) ?? maskFault(given);
  if (fault) return yield { anchor, reason: fault };

  const links = withLayouts(chain, facts);
  if (links.length < chain.length) return;
  const [result, mixed] = [links[0].layout, arranged(core.result, links[links.length - 1].layout)];
  if (!mixed) return;
  const isPacked = chain.length > 1 && mixed.length === 4 && sameAxes(result, packed(mixed));
  if (chain.length > 1 && !isPacked && !sameAxes(result, mixed)) return;
  // What adapts single rows needs the heads apart.
  if (isPacked && (finiteFillOf(given) !== undefined || (guardsNaN(core) && given.length > 0))) return;

  const arithmeticPart = (): Proposal | undefined => arithmeticPartOf(core, facts);
  let hadPast = false;
  for (const [level, scope] of SCOPES.entries()) {
    if (level === 1 && !hadPast) continue;
    const heads = headOperandsOf(core, scope, isPacked, facts);
    if (!heads) return;
    hadPast = heads.caches !== undefined;
    const match = matchOf(core, heads, scope, facts);
    if (!match) return yield { anchor, reason: "the scale is neither a finite constant other than 0 nor the default" };
    yield { ...proposalFor(output, match), arithmeticPart };
    if (maskDeviation(match.masks, match.fourth))
      yield { ...proposalFor(output, { ...match, masks: { rest: given } }), arithmeticPart };
  }
}

export const attention: Finder = {
  opType: "Attention",
  signs: ["Softmax"],
  proposer: (facts) => ({ roots: [...MATRIX_PRODUCTS, "Transpose"], propose: (output) => proposalsAt(output, facts) }),
};

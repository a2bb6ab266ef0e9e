import type { Facts } from "../../graph/facts.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { joined, type Size } from "../../lowerings/functions/sizes.ts";
import { add } from "../../tensor/dimension.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import { sameDim } from "../../tensor/value-type.ts";
import { integersOf, isLastAxis } from "../view/settings.ts";
import { beforeCopies, hasOneDataUse, hasOneUse, type MayReplace, unfolded } from "./chain.ts";
import { numberIn } from "./factor.ts";
import { type AttentionSizes, beforeReshapes, isCausalCondition, isCausalTable, validLengthsIn } from "./positions.ts";
import type { Masking, Selection } from "./scores.ts";

const MOST_TERMS = 8;

/** Adding a score to a fill this low leaves it as it is, even in float64, so the fill may be added instead. */
const ABSORBING_FILL = -1e30;

/** A fill this low gives a weight of 0 in any row that shows a key. */
const HIDING_FILL = -1e4;

/** The masks of an attention, as Attention takes them. */
export interface Masks {
  /** What is left for `attn_mask`, in order. */
  readonly rest: readonly Masking[];
  readonly isCausal?: boolean;
  readonly validLengths?: Value;
  /** `attn_mask` is shorter than the keys, and hides the others. */
  readonly isShort?: boolean;
}

const isFiniteFill = (mask: Masking): mask is Selection => mask.kind === "select" && mask.fill > ABSORBING_FILL;

export function maskFault(masks: readonly Masking[]): string | undefined {
  const finite = masks.find(isFiniteFill);
  if (!finite || (masks.length === 1 && finite.fill <= HIDING_FILL)) return undefined;
  return `hidden scores are replaced by ${finite.fill}, which no added mask does`;
}

/** A term that is 0 or -Infinity by a condition does the same as a selection. */
function selectionIn(term: Value, facts: Facts): Selection | undefined {
  const node = term.producer;
  if (!node?.is("Where")) return undefined;
  const [whenTrue, whenFalse] = [1, 2].map((i) => numberIn(node.inputs[i], facts));
  const hidesIf = whenTrue === -Infinity;
  const isSwitch = hidesIf ? whenFalse === 0 : whenTrue === 0 && whenFalse === -Infinity;
  return isSwitch ? { kind: "select", condition: node.input(0), hidesIf, fill: -Infinity } : undefined;
}

function isZero(term: Value, facts: Facts): boolean {
  const node = term.producer;
  if (!node?.is("ConstantOfShape")) return numberIn(term, facts) === 0;
  return (node.get("tensor", "value")?.read().data[0] ?? 0) === 0;
}

/** The mask before a Pad that hides the keys after its end. */
function unpadded(term: Value, facts: Facts): Value | undefined {
  const node = term.producer;
  if (!node?.is("Pad") || node.string("mode") !== "constant" || numberIn(node.inputs[2], facts) !== -Infinity)
    return undefined;
  const [pads, axes] = ["pads", "axes"].map((name) => integersOf(node, name, facts));
  const isAtEnd = pads?.every((pad, i) => (i === pads.length - 1 ? pad > 0 : pad === 0));
  return isAtEnd && axes && isLastAxis(axes.at(-1) ?? -1, term, facts) ? node.inputs[0] : undefined;
}

/** Finds the parts of the masks that Attention has attributes and inputs for. */
class MaskReader {
  readonly rest: Masking[] = [];
  isCausal = false;
  validLengths: Value | undefined = undefined;
  private terms = 0;
  private readonly extent: AttentionSizes;
  private readonly takesLengths: boolean;
  private readonly facts: Facts;

  constructor(extent: AttentionSizes, takesLengths: boolean, facts: Facts) {
    this.extent = extent;
    this.takesLengths = takesLengths;
    this.facts = facts;
  }

  read(mask: Masking, isGuarded: boolean): void {
    // The guard for hidden rows reads the term too, and goes with it.
    const mayReplace: MayReplace = (value) =>
      hasOneDataUse(value) || (isGuarded && mask.kind === "add" && value === mask.term && value.useCount === 2);
    if (mask.kind === "select") this.readSelection(mask);
    else if (mask.isSubtracted) this.rest.push(mask);
    else this.readTerm(mask.term, mayReplace);
  }

  /** ONNX Runtime 1.26 ignores `is_causal` for a lone query, which is harmless only if that query is the last key. */
  private get takesCausal(): boolean {
    const { queries, keys, past } = this.extent;
    return typeof queries === "number" ? queries > 1 : sameDim(keys, add(past, queries));
  }

  private readSelection(selection: Selection): void {
    const { facts } = this;
    if (this.takesCausal && isCausalCondition(selection.condition, selection.hidesIf, this.extent, facts))
      this.isCausal = true;
    else this.rest.push(unexpanded(selection, facts));
  }

  private readTerm(given: Value, mayReplace: MayReplace): void {
    const { facts, extent } = this;
    const term = beforeCopies(given, facts, mayReplace);
    if (isZero(term, facts)) return;
    if (this.takesCausal && isCausalTable(term, 0, -Infinity, extent, facts)) this.isCausal = true;
    else if (!mayReplace(term) || !this.takesApart(term)) this.rest.push({ kind: "add", term });
  }

  private takesApart(term: Value): boolean {
    const { facts } = this;
    const node = term.producer;
    if (node?.is("Add") && this.terms++ < MOST_TERMS) {
      for (const i of [0, 1]) this.readTerm(node.input(i), hasOneDataUse);
      return true;
    }
    const inner = this.takesLengths && !this.validLengths ? selectionIn(beforeReshapes(term, facts), facts) : undefined;
    const lengths = inner?.hidesIf === false ? validLengthsIn(term, inner.condition, this.extent, facts) : undefined;
    const selection = selectionIn(term, facts);
    if (lengths) this.validLengths = lengths;
    else if (selection) this.readSelection(selection);
    return lengths !== undefined || selection !== undefined;
  }
}

/** A condition is often expanded to the shape of the scores, which would keep them alive. */
function unexpanded(selection: Selection, facts: Facts): Selection {
  const bare = beforeCopies(selection.condition, facts, hasOneUse);
  return { ...selection, condition: bare.producer?.is("Expand") && hasOneUse(bare) ? bare.producer.input(0) : bare };
}

export function readMasks(
  given: readonly Masking[],
  isGuarded: boolean,
  extent: AttentionSizes,
  takesLengths: boolean,
  facts: Facts,
): Masks {
  // A fill takes the place of what earlier masks did, so none of them can be applied apart.
  if (given.some((mask) => mask.kind === "select" && mask.fill !== -Infinity))
    return { rest: given.map((mask) => (mask.kind === "select" ? unexpanded(mask, facts) : mask)) };
  const reader = new MaskReader(extent, takesLengths, facts);
  for (const mask of given) reader.read(mask, isGuarded);
  const { rest, isCausal, validLengths } = reader;
  // Beside `nonpad_kv_seqlen`, `is_causal` would align the last query with the last valid key, and this mask does not.
  if (isCausal && validLengths) return readMasks(given, isGuarded, extent, false, facts);
  const [only] = rest;
  // ONNX Runtime takes a short mask together with the valid lengths only.
  const isPadded = validLengths && rest.length === 1 && only.kind === "add" && !only.isSubtracted;
  const short = isPadded && sameDim(facts.shape(only.term)?.at(-1), extent.keys) && unpadded(only.term, facts);
  if (!short) return { rest, isCausal, validLengths };
  return {
    rest: [{ kind: "add", term: beforeCopies(short, facts, hasOneDataUse) }],
    isCausal,
    validLengths,
    isShort: true,
  };
}

/** All masks as one term to add. */
export function biasFrom(op: Primitives, masks: readonly Masking[], type: ElementType): Value | undefined {
  let bias: Value | undefined;
  for (const mask of masks) {
    if (mask.kind === "select") {
      const [kept, fill] = [bias ?? op.scalar(0, type), op.scalar(mask.fill, type)];
      const condition = unfolded(op, mask.condition, mask.foldedHeads);
      bias = mask.hidesIf ? op.Where(condition, fill, kept) : op.Where(condition, kept, fill);
    } else {
      const term = unfolded(op, mask.isSubtracted ? op.call("Neg", [mask.term]) : mask.term, mask.foldedHeads);
      bias = bias ? op.Add(bias, term) : term;
    }
  }
  return bias;
}

/** A lone selection of -Infinity is a boolean mask. */
export function maskFrom(op: Primitives, masks: readonly Masking[], type: ElementType): Value | undefined {
  const [only] = masks;
  if (masks.length !== 1 || only.kind !== "select" || only.fill !== -Infinity) return biasFrom(op, masks, type);
  return unfolded(op, only.hidesIf ? op.call("Not", [only.condition]) : only.condition, only.foldedHeads);
}

/** Whether the largest bias of each row is `limit`, so that the row shows no key. */
export function hiddenRows(op: Primitives, bias: Value, limit: number): Value {
  const peak = op.rankOf(bias) === 0 ? bias : op.reduce("ReduceMax", bias, [-1]);
  return op.call("Equal", [peak, op.scalarLike(limit, bias)]);
}

/** A fill such as -10,000, which is too small to absorb the scores if it is added in place of being selected. */
export const finiteFillOf = (masks: readonly Masking[]): number | undefined => masks.find(isFiniteFill)?.fill;

/** The standard lets a mask broadcast, but ONNX Runtime wants its last two axes in full. */
export function spreadMask(
  op: Primitives,
  mask: Value,
  extent: AttentionSizes,
  isShort: boolean,
  sizes: () => Size[],
): Value {
  const shape = op.facts.shape(mask);
  const hasKeys = isShort || sameDim(shape?.at(-1), extent.keys);
  if (hasKeys && sameDim(shape?.at(-2), extent.queries)) return mask;
  const [queries, keys] = sizes();
  return op.call("Expand", [mask, op.ints(joined(op, [queries, hasKeys ? 1 : keys]))]);
}

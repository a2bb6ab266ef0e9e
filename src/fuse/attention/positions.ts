import type { Facts } from "../../graph/facts.ts";
import type { Value } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";
import { add, subtract } from "../../tensor/dimension.ts";
import type { Dim } from "../../tensor/value-type.ts";
import { sameDim } from "../../tensor/value-type.ts";
import { standardName } from "../view/operators.ts";
import { beforeCopies, hasOneDataUse } from "./chain.ts";

// Masks that only depend on the positions of queries and keys, which Attention can make by itself.

const DEEPEST_COUNT = 8;

/** The sizes of one attention. */
export interface AttentionSizes {
  readonly batch: Dim;
  readonly queries: Dim;
  /** With those of the past. */
  readonly keys: Dim;
  /** 0 without a past. */
  readonly past: Dim;
}

/** The value behind any reshapes and copies. */
export function beforeReshapes(value: Value, facts: Facts): Value {
  let current = beforeCopies(value, facts);
  for (let steps = 0; steps < DEEPEST_COUNT && traitsOf(standardName(current.producer)).reshaping; steps++)
    current = beforeCopies(current.producer?.inputs[0] ?? current, facts);
  return current;
}

/** The first element, if each further one is greater by 1. */
function startOfCount(value: Value, facts: Facts, depth = 0): Dim {
  const constant = facts.constant(value);
  if (constant) {
    const start = Number(constant.data[0]);
    for (let i = 1; i < constant.data.length; i++) if (Number(constant.data[i]) !== start + i) return undefined;
    return start;
  }
  const node = beforeReshapes(value, facts).producer;
  const single = (index: number): Dim => {
    const entries = node && facts.dims(node.input(index));
    return entries?.length === 1 ? entries[0] : undefined;
  };
  if (node?.is("Range")) return single(2) === 1 ? single(0) : undefined;
  if (!node?.is("Add") || depth > DEEPEST_COUNT) return undefined;
  const shift = single(1) === undefined ? 0 : 1;
  return add(single(shift), startOfCount(node.input(1 - shift), facts, depth + 1));
}

/** Whether the last axes have these sizes, and all others size 1. */
function spans(value: Value, sizes: readonly Dim[], facts: Facts): boolean {
  const shape = facts.shape(value);
  if (!shape) return false;
  return [...sizes.map(() => 1), ...shape].every((dim, axis) => sameDim(dim, sizes[axis - shape.length] ?? 1));
}

/** A condition as `lower + margin < upper`, or the opposite. */
interface Comparison {
  readonly lower: Value;
  readonly upper: Value;
  readonly margin: number;
  readonly isOpposite: boolean;
}

function comparisonIn(condition: Value, facts: Facts): Comparison | undefined {
  const outer = beforeCopies(condition, facts).producer;
  const isOpposite = outer?.is("Not") ?? false;
  const node = outer && isOpposite ? beforeCopies(outer.input(0), facts).producer : outer;
  const name = standardName(node);
  if (!node || !/^(Less|Greater)(OrEqual)?$/.test(name) || facts.element(node.input(0)) !== "int64") return undefined;
  const [lower, upper] = name.startsWith("Less") ? [node.input(0), node.input(1)] : [node.input(1), node.input(0)];
  return { lower, upper, margin: name.endsWith("Equal") ? -1 : 0, isOpposite };
}

/** The comparison that is true exactly where `condition` equals `holds`, written without a negation. */
function affirmed(condition: Value, holds: boolean, facts: Facts): Comparison | undefined {
  const comparison = comparisonIn(condition, facts);
  if (!comparison || comparison.isOpposite !== holds) return comparison;
  return { lower: comparison.upper, upper: comparison.lower, margin: -1 - comparison.margin, isOpposite: false };
}

/** Whether a constant is `hidden` for the keys after each query, and `shown` for the others. */
export function isCausalTable(
  table: Value,
  shown: number,
  hidden: number,
  extent: AttentionSizes,
  facts: Facts,
): boolean {
  const { queries, keys, past } = extent;
  const data = spans(table, [queries, keys], facts) && facts.constant(table)?.data;
  if (!data || typeof keys !== "number" || typeof past !== "number") return false;
  for (let i = 0; i < data.length; i++)
    if (Number(data[i]) !== (i % keys > Math.floor(i / keys) + past ? hidden : shown)) return false;
  return true;
}

/** Whether a condition is `hidesIf` for just the keys after each query. */
export function isCausalCondition(condition: Value, hidesIf: boolean, extent: AttentionSizes, facts: Facts): boolean {
  if (isCausalTable(condition, Number(!hidesIf), Number(hidesIf), extent, facts)) return true;
  const hiding = hasOneDataUse(condition) ? affirmed(condition, hidesIf, facts) : undefined;
  if (!hiding || !spans(hiding.lower, [extent.queries, 1], facts) || !spans(hiding.upper, [extent.keys], facts))
    return false;
  const lead = subtract(startOfCount(hiding.lower, facts), startOfCount(hiding.upper, facts));
  return sameDim(add(lead, hiding.margin), extent.past);
}

/** The number of keys that count in each item of the batch, if that is all that a mask depends on. */
export function validLengthsIn(mask: Value, condition: Value, extent: AttentionSizes, facts: Facts): Value | undefined {
  const showing = affirmed(condition, true, facts);
  if (showing?.margin !== 0 || !spans(mask, [extent.batch, 1, 1, extent.keys], facts)) return undefined;
  if (!spans(showing.lower, [extent.keys], facts) || startOfCount(showing.lower, facts) !== 0) return undefined;
  const lengths = beforeReshapes(showing.upper, facts);
  const shape = facts.shape(lengths);
  const isPerItem = shape?.length === 1 && sameDim(shape[0], extent.batch) && facts.shape(showing.upper)?.at(-1) === 1;
  return isPerItem ? lengths : undefined;
}

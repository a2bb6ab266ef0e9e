import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import { isStatic } from "../../tensor/value-type.ts";
import { KEEP, reshaped } from "../reshape.ts";
import { workingType } from "./precision.ts";
import { combined, floatOfSize, joined, type Size, sizeAt } from "./sizes.ts";

// What the attention operators share.

/** Between [batch, sequence, heads, size] and [batch, heads, sequence, size]. */
export const swapSequenceAndHeads = (op: Primitives, data: Value): Value => op.Transpose(data, [0, 2, 1, 3]);

/** Whether the inputs are [batch, sequence, heads * size]. Such inputs need `countName`, but others may have it too. */
export function hasPackedHeads(op: Primitives, node: Node, countName: string, inputs: readonly Value[]): boolean {
  const shaped = inputs.find((input) => op.facts.shape(input));
  return shaped || node.get("int", countName) ? op.rankOf(shaped ?? inputs[0]) === 3 : false;
}

/** From [batch, sequence, heads * size] to [batch, sequence, heads, size]. */
export const unpackHeads = (op: Primitives, data: Value, count: number): Value =>
  reshaped(op, data, [KEEP, KEEP, count, combined(op, sizeAt(op, data, 2), "Div", count)]);

/** The inverse of `unpackHeads`. */
export const packHeads = (op: Primitives, data: Value): Value =>
  reshaped(op, data, [KEEP, KEEP, combined(op, sizeAt(op, data, 2), "Mul", sizeAt(op, data, 3))]);

/** Repeats each of the `count` heads of [batch, heads, rows, columns] in place, until there are `wanted`. */
export function repeatHeads(op: Primitives, data: Value, count: Size, wanted: Size): Value {
  if (typeof count === "number" && typeof wanted === "number" && wanted % count !== 0) {
    refuse("attribute-range", `${wanted} query heads cannot share ${count} key and value heads`);
  }
  const repeats = combined(op, wanted, "Div", count);
  if (repeats === 1) return data;
  const repeated = op.call("Expand", [op.Unsqueeze(data, [2]), op.ints(joined(op, [1, 1, repeats, 1, 1]))]);
  const matrix = op.facts.shape(data)?.slice(2);
  if (isStatic(matrix)) return reshaped(op, repeated, [KEEP, wanted, ...matrix]);
  // While the last two axes keep their places, the Reshape can copy their sizes.
  return op.Squeeze(reshaped(op, repeated, [KEEP, wanted, 1, KEEP, KEEP]), [2]);
}

/** Gives keys or values as many heads as the query has. */
export const withHeadsOf = (op: Primitives, data: Value, query: Value): Value =>
  repeatHeads(op, data, sizeAt(op, data, 1), sizeAt(op, query, 1));

/** 1/sqrt(size), or its root, as a scalar. */
export function defaultScale(op: Primitives, size: Size, type: ElementType, isRoot: boolean): Value {
  if (typeof size === "number") return op.scalar(size ** (isRoot ? -0.25 : -0.5), type);
  const scale = op.call("Reciprocal", [op.call("Sqrt", [floatOfSize(op, size, workingType(type))])]);
  return op.cast(isRoot ? op.call("Sqrt", [scale]) : scale, type);
}

/** The factors for the query and the key. Each takes the root of the scale, so that their product overflows later. */
export function scaleFactors(op: Primitives, node: Node, query: Value, type: ElementType): readonly [Value, Value] {
  const scale = node.get("float", "scale");
  const root =
    scale === undefined ? defaultScale(op, sizeAt(op, query, 3), type, true) : op.scalar(Math.abs(scale) ** 0.5, type);
  return [scale !== undefined && scale < 0 ? op.call("Neg", [root]) : root, root];
}

/** The type that the first three inputs (query, key and value) share. */
export function sharedType(op: Primitives, node: Node): ElementType {
  const known = [0, 1, 2].flatMap((i) => op.facts.element(node.input(i)) ?? []);
  const other = known.find((type) => type !== known[0]);
  if (other) refuse("mixed-types", `the inputs mix ${known[0]} and ${other}`, "cast them to one type");
  return known[0] ?? op.elementOf(node.input(0));
}

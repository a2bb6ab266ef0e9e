import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { readsFormOnly } from "../region.ts";
import { sameDims } from "../view/dims.ts";
import { standardName } from "../view/operators.ts";
import { integersOf } from "../view/settings.ts";
import { type Factor, productOf, scalingOf, UNIT } from "./factor.ts";
import { type Layout, layoutAfter, permutationTo, rowMajor, sameAxes } from "./layout.ts";

const LONGEST_TRAIL = 16;
const MOST_USERS = 16;

export const RESHAPES: readonly string[] = ["Reshape", "Flatten", "Squeeze", "Unsqueeze"];
const REARRANGEMENTS = [...RESHAPES, "Transpose", "Expand", "Tile"];

/** How many uses need the elements of a value, and not just its shape or type. */
export function dataUses(value: Value): number {
  if (value.useCount === 1 || value.useCount > MOST_USERS) return value.useCount;
  const readsForm = (user: Node): boolean => user.inputs.every((input, i) => input !== value || readsFormOnly(user, i));
  return value.useCount - value.users.filter(readsForm).length;
}

/** Says whether a match may take in the node that computes a value. */
export type Claim = (value: Value) => boolean;

export const hasOneDataUse: Claim = (value) => dataUses(value) === 1;
export const hasOneUse: Claim = (value) => value.useCount === 1;

/** The input that a value is an exact copy of. */
export function originalOf(value: Value, facts: Facts): Value | undefined {
  const node = value.producer;
  const data = node?.inputs[0];
  if (!node || !data || node.outputs[0] !== value) return undefined;
  const keepsShape = (): boolean => sameDims(facts.shape(data), facts.shape(value));
  switch (standardName(node)) {
    case "Identity":
      return data;
    case "Dropout":
      return node.opset >= 7 && (!node.inputs[2] || facts.dims(node.inputs[2])?.[0] === 0) ? data : undefined;
    case "Cast":
    case "CastLike":
      return facts.element(data) && facts.element(data) === facts.element(value) ? data : undefined;
    case "Expand":
    case "Reshape":
      return keepsShape() ? data : undefined;
    case "Pad":
      return node.inputs[1] && facts.dims(node.inputs[1])?.every((pad) => pad === 0) ? data : undefined;
    case "Slice":
      return keepsShape() && integersOf(node, "steps", facts)?.every((step) => step > 0) ? data : undefined;
    default:
      return undefined;
  }
}

/** The value behind any exact copies that may be claimed. */
export function uncopied(value: Value, facts: Facts, mayClaim: Claim = () => true): Value {
  let current = value;
  for (let steps = 0; steps < LONGEST_TRAIL; steps++) {
    const original = mayClaim(current) && originalOf(current, facts);
    if (!original) break;
    current = original;
  }
  return current;
}

/** A value on the way to the head of a trail. */
export interface Stop {
  readonly value: Value;
  /** What it is multiplied by on the way. */
  readonly factor: Factor;
}

export interface PlacedStop extends Stop {
  readonly layout: Layout;
}

/** A value, and those that it only rearranges or, if `takesFactors`, scales. The value itself comes first. */
export function trailOf(head: Value, facts: Facts, mayClaim: Claim, takesFactors = false): Stop[] {
  const trail: Stop[] = [{ value: head, factor: UNIT }];
  for (const { value, factor } of trail) {
    const node = value.producer;
    if (!node || node.graph !== head.producer?.graph || trail.length > LONGEST_TRAIL || !mayClaim(value)) break;
    const moved = REARRANGEMENTS.includes(standardName(node)) ? node.inputs[0] : originalOf(value, facts);
    const scaling = takesFactors && !moved ? scalingOf(node, facts) : undefined;
    const product = productOf(factor, scaling?.[1]);
    if (moved) trail.push({ value: moved, factor });
    else if (scaling && product) trail.push({ value: scaling[0], factor: product });
  }
  return trail;
}

/** The stops with layouts in terms of one source, as far back as those can be followed. */
export function placed(trail: readonly Stop[], facts: Facts): PlacedStop[] {
  let stops: PlacedStop[] = [];
  for (const { value, factor } of trail.toReversed()) {
    const [shape, previous] = [facts.shape(value), stops.at(0)];
    const from = previous && facts.shape(previous.value);
    const layout = from && layoutAfter(value.producer as Node, previous.layout, from, facts);
    if (layout) stops.unshift({ value, factor, layout });
    else stops = shape ? [{ value, factor, layout: rowMajor(shape) }] : [];
  }
  return stops;
}

/** An input for a native node: a value of the model, perhaps to be transposed. */
export interface Source extends Stop {
  readonly perm?: readonly number[];
  /** After that, so many heads are to be parted from the batch. */
  readonly foldedHeads?: number;
}

/** The earliest stop that has the layout. */
export const stopWith = (stops: readonly PlacedStop[], wanted: Layout): Source | undefined =>
  stops.findLast(({ layout }) => sameAxes(layout, wanted));

/** As `stopWith`, or else the earliest that a Transpose gives the layout. */
export function sourceFor(stops: readonly PlacedStop[], wanted: Layout): Source | undefined {
  const exact = stopWith(stops, wanted);
  if (exact) return exact;
  const turned = stops.findLast(({ layout }) => permutationTo(layout, wanted));
  return turned && { ...turned, perm: permutationTo(turned.layout, wanted) };
}

/** [batch * heads, rows, columns] as [batch, heads, rows, columns]. */
export const unfolded = (op: Primitives, value: Value, heads: number | undefined): Value =>
  heads === undefined ? value : op.Reshape(op.Unsqueeze(value, [1]), [-1, heads, 0, 0]);

export const inputFrom = (op: Primitives, { value, perm, foldedHeads }: Source): Value =>
  unfolded(op, perm ? op.Transpose(value, perm) : value, foldedHeads);

export const unlessIdentity = (perm: readonly number[]): readonly number[] | undefined =>
  perm.every((axis, i) => axis === i) ? undefined : perm;

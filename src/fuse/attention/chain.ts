import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";
import { sameDims } from "../../tensor/value-type.ts";
import { readsMetadataOnly } from "../region.ts";
import { standardName } from "../view/operators.ts";
import { integersOf } from "../view/settings.ts";
import { type Factor, productOf, scalingOf, UNIT } from "./factor.ts";
import { type Layout, layoutAfter, permutationTo, rowMajor, sameAxes } from "./layout.ts";

const LONGEST_CHAIN = 16;
const MOST_USERS = 16;

const isRearrangement = (node: Node): boolean =>
  traitsOf(node).reshaping ?? (node.is("Transpose") || node.is("Expand") || node.is("Tile"));

/** How many uses need the elements of a value, and not just its shape or type. */
export function dataUses(value: Value): number {
  if (value.useCount === 1 || value.useCount > MOST_USERS) return value.useCount;
  const readsMetadata = (user: Node): boolean =>
    user.inputs.every((input, i) => input !== value || readsMetadataOnly(user, i));
  return value.useCount - value.users.filter(readsMetadata).length;
}

/** Whether a match may replace the node that computes a value. */
export type MayReplace = (value: Value) => boolean;

export const hasOneDataUse: MayReplace = (value) => dataUses(value) === 1;
export const hasOneUse: MayReplace = (value) => value.useCount === 1;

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

/** Goes back through exact copies, such as Identity, as far as the match may replace them. */
export function beforeCopies(value: Value, facts: Facts, mayReplace: MayReplace = () => true): Value {
  let current = value;
  for (let steps = 0; steps < LONGEST_CHAIN; steps++) {
    const original = mayReplace(current) && originalOf(current, facts);
    if (!original) break;
    current = original;
  }
  return current;
}

/** One value in a chain of reshapes, transposes and scalings. */
export interface Link {
  readonly value: Value;
  /** What the rest of the chain multiplies it by. */
  readonly factor: Factor;
}

export interface LinkWithLayout extends Link {
  readonly layout: Layout;
}

/** Lists `head`, then goes back through the nodes that only rearrange elements or, if `takesFactors`, scale them. */
export function chainOf(head: Value, facts: Facts, mayReplace: MayReplace, takesFactors = false): Link[] {
  const chain: Link[] = [{ value: head, factor: UNIT }];
  for (const { value, factor } of chain) {
    const node = value.producer;
    if (!node || node.graph !== head.producer?.graph || chain.length > LONGEST_CHAIN || !mayReplace(value)) break;
    const moved = isRearrangement(node) ? node.inputs[0] : originalOf(value, facts);
    const scaling = takesFactors && !moved ? scalingOf(node, facts) : undefined;
    const product = productOf(factor, scaling?.[1]);
    if (moved) chain.push({ value: moved, factor });
    else if (scaling && product) chain.push({ value: scaling[0], factor: product });
  }
  return chain;
}

/** Gives each link its layout in the chain's source. The chain ends where a layout cannot be followed. */
export function withLayouts(chain: readonly Link[], facts: Facts): LinkWithLayout[] {
  let links: LinkWithLayout[] = [];
  for (const { value, factor } of chain.toReversed()) {
    const [shape, previous] = [facts.shape(value), links.at(0)];
    const from = previous && facts.shape(previous.value);
    const layout = from && layoutAfter(value.producer as Node, previous.layout, from, facts);
    if (layout) links.unshift({ value, factor, layout });
    else links = shape ? [{ value, factor, layout: rowMajor(shape) }] : [];
  }
  return links;
}

/** An input for a native node: a value of the model, perhaps to be transposed. */
export interface Source extends Link {
  readonly perm?: readonly number[];
  /** The number of heads to split from the batch axis after the Transpose. */
  readonly foldedHeads?: number;
}

/** The earliest link that has the layout. */
export const linkWith = (links: readonly LinkWithLayout[], wanted: Layout): Source | undefined =>
  links.findLast(({ layout }) => sameAxes(layout, wanted));

/** As `linkWith`, or else the earliest that a Transpose gives the layout. */
export function sourceFor(links: readonly LinkWithLayout[], wanted: Layout): Source | undefined {
  const exact = linkWith(links, wanted);
  if (exact) return exact;
  const turned = links.findLast(({ layout }) => permutationTo(layout, wanted));
  return turned && { ...turned, perm: permutationTo(turned.layout, wanted) };
}

/** [batch * heads, rows, columns] as [batch, heads, rows, columns]. */
export const unfolded = (op: Primitives, value: Value, heads: number | undefined): Value =>
  heads === undefined ? value : op.Reshape(op.Unsqueeze(value, [1]), [-1, heads, 0, 0]);

export const inputFrom = (op: Primitives, { value, perm, foldedHeads }: Source): Value =>
  unfolded(op, perm ? op.Transpose(value, perm) : value, foldedHeads);

export const unlessIdentity = (perm: readonly number[]): readonly number[] | undefined =>
  perm.every((axis, i) => axis === i) ? undefined : perm;

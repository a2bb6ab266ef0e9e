import type { Value } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";
import { bitsOf, isFloat, isInteger } from "../../tensor/element-type.ts";
import { numbersOf, type Shape, sizeOf, type Tensor, tensorOf } from "../../tensor/tensor.ts";
import { type Dim, isStatic } from "../../tensor/value-type.ts";
import { UNBOUNDED } from "./aims.ts";
import {
  type Filling,
  type Layout,
  type LayoutOptions,
  layoutOf,
  layoutsOf,
  layoutsOfSize,
  staticSizesOf,
} from "./layouts.ts";
import { hasFeatureAxes } from "./operators.ts";
import type { Prober } from "./prober.ts";
import { relatedShapes } from "./related-shapes.ts";
import { roleOf } from "./roles.ts";
import { type Multiple, multiplesOf, SMALL_SIZE, shrinkSizes } from "./sizes.ts";

/** The sizes that stay as they are in the first and in the second attempt to shrink. */
export const KEPT_SIZES = [0, 128];
const SIZELESS_ATTRIBUTE = /^(to|.*type|.*precision|.*num_heads|num_groups|group|ignore_index|seed|value_ints?|perm)$/;

/** Shapes to probe with, and the constants that go with them. */
export interface Scale {
  readonly layouts: Generator<Layout>;
  /** The layout in which every free dimension is 1. */
  readonly unit: Layout;
  readonly filled: (filling: Filling) => Layout;
  /** Constants that spell out sizes, with the sizes of this scale. */
  readonly overrides: ReadonlyMap<Value, Tensor>;
}

type Resize = NonNullable<LayoutOptions["resize"]>;

/** How far the widest window of a pooling or a convolution spans. */
function windowReach({ nodes, facts }: Prober): number {
  let reach = 0;
  for (const node of nodes) {
    const weights = traitsOf(node).convolving || node.is("CausalConvWithState") ? node.inputs[1] : undefined;
    const kernel = node.ints("kernel_shape") ?? (weights && facts.shape(weights)?.slice(2)) ?? [];
    for (const [axis, size] of kernel.entries())
      reach = Math.max(reach, (Number(size) || 0) * (node.ints("dilations")?.[axis] ?? 1));
  }
  return reach;
}

/** Where the old side starts with an operator that ties the sizes of its inputs, and some are unknown. */
function tiedShapes({ usages: [{ nodes }], inputs, facts }: Prober, resize: Resize): Shape[] | undefined {
  if (nodes.length === 0 || inputs.every(({ shape }) => isStatic(shape))) return undefined;
  const positions = inputs.map(({ value }) => nodes[0].inputs.indexOf(value));
  const shapes = positions.includes(-1) ? undefined : relatedShapes(nodes[0], facts, resize);
  return shapes && positions.map((position) => shapes[position]);
}

/** For each Reshape of an input: what the free dimensions must supply for the fixed entries of the target. */
function reshapeFactors({ usages: [{ nodes }], inputs, facts }: Prober, resize: Resize): number[] {
  const fixedSize = (dims: readonly Dim[] = []): number =>
    sizeOf(dims.flatMap((dim) => (typeof dim === "number" && dim > 0 ? resize(dim) : [])));
  return nodes.flatMap((node) => {
    const [data, target] = node.is("Reshape") ? node.inputs : [];
    const input = inputs.find(({ value }) => value === data);
    if (!input || !target || isStatic(input.shape)) return [];
    const [wanted, given] = [fixedSize(facts.dims(target)), fixedSize(input.shape)];
    return wanted % given === 0 ? wanted / given : wanted;
  });
}

function scaleOf(prober: Prober, resize: Resize, overrides: ReadonlyMap<Value, Tensor>): Scale {
  const options = { resize, reach: windowReach(prober), factors: reshapeFactors(prober, resize) };
  const layouts = layoutsOf(prober.inputs, options, tiedShapes(prober, resize));
  const filled = (filling: Filling): Layout => layoutOf(prober.inputs, filling, options);
  return { layouts, unit: filled({ all: 1 }), filled, overrides };
}

export const realScale = (prober: Prober): Scale => scaleOf(prober, (size) => size, new Map());

/** Layouts in which a free dimension is 0. Heads, channels and the sides of an image never are; a batch or a cache may be. */
export function emptyLayouts({ nodes, inputs }: Prober, { filled }: Scale): Layout[] {
  const layouts = layoutsOfSize(0, filled);
  const reader = nodes.find(hasFeatureAxes);
  if (!reader) return layouts;
  const isCache = (input: number): boolean => reader.is("Attention") && reader.inputs.indexOf(inputs[input].value) >= 4;
  const mayBeEmpty = (input: number, axis: number): boolean => axis === 0 || (axis === 2 && isCache(input));
  return layouts.filter(
    ({ shapes }) =>
      shapes.every((shape, input) => shape.every((size, axis) => size > 0 || mayBeEmpty(input, axis))) &&
      shapes.some((shape, input) => shape.includes(0) && (input === 0 || isCache(input))),
  );
}

/** What the constants and the attributes say about sizes. */
interface Demands {
  /** Constants that spell out sizes, and are shrunk with them. */
  readonly spelled: Map<Value, Tensor>;
  readonly pinned: Set<number>;
  /** How far any other integer parameter may reach along an axis. */
  readonly reach: number;
}

function demandsOf(
  { constants, usages, nodes, inputs }: Prober,
  multiples: readonly Multiple[],
  mapsConstants: boolean,
): Demands {
  const quotients = multiples.map(({ size, count }) => size / count);
  const spelled = new Map<Value, Tensor>();
  const pinned = new Set<number>();
  // An attention that states its scale means that number, whatever the size of its heads.
  const isScaleStated = nodes.some((node) => node.is("Attention") && node.attribute("scale"));
  let reach = 0;
  const reaches = (parameters: readonly number[]): void => {
    for (const parameter of parameters)
      if (Math.abs(parameter) < UNBOUNDED) reach = Math.max(reach, Math.abs(parameter));
  };
  for (const [value, constant] of constants) {
    const roles = usages.flatMap((usage) => usage.reach(value)).map(roleOf);
    if (!roles.some((role) => role?.isParameter)) for (const size of constant.shape) pinned.add(size);
    // A factor may hold the size of an axis: that of a mean, or a root of a head's size in an attention.
    const factor = isFloat(constant.type) && constant.data.length === 1 ? Number(constant.data[0]) : 0;
    for (const size of factor > 0 && !isScaleStated ? staticSizesOf(inputs).concat(quotients) : []) {
      const holds = (power: number): boolean => Math.abs(Math.max(factor, 1 / factor) / size ** power - 1) < 2 ** -8;
      if ([1, 0.5, 0.25].some(holds)) pinned.add(size);
    }
    if (!isInteger(constant.type) || bitsOf(constant.type) < 32) continue;
    if (mapsConstants && roles.some((role) => role?.holdsSizes)) spelled.set(value, constant);
    else reaches(numbersOf(constant));
  }
  for (const { name, kind, value } of nodes.flatMap(({ attributes }) => attributes)) {
    if (!SIZELESS_ATTRIBUTE.test(name)) reaches(kind === "ints" ? value : kind === "int" ? [value] : []);
  }
  return { spelled, pinned, reach };
}

/** Small sizes in place of the large ones above `kept`. Constants that spell out sizes follow if `mapsConstants`. */
export function shrunkScale(prober: Prober, kept: number, mapsConstants: boolean): Scale {
  const multiples = prober.nodes.flatMap((node) =>
    multiplesOf(node, (index) => node.inputs[index] && prober.facts.shape(node.inputs[index])),
  );
  const { spelled, pinned, reach } = demandsOf(prober, multiples, mapsConstants);
  const floor = Math.max(SMALL_SIZE, kept, reach, windowReach(prober));
  for (const { size, count } of multiples) if (size > count) pinned.add(count);
  const spelledSizes = [...spelled.values()].flatMap(numbersOf).map(Math.abs);
  const sizes = [...staticSizesOf(prober.inputs), ...spelledSizes.filter((size) => size < UNBOUNDED)];
  const shapes = prober.inputs.map((input) => staticSizesOf([input]));
  const images = shrinkSizes(sizes, { floor, pinned, multiples, shapes, areSpelled: spelled.size > 0 });
  const image = (size: number): number => Math.sign(size) * (images.get(Math.abs(size)) ?? Math.abs(size));
  const overrides = new Map<Value, Tensor>();
  for (const [value, { type, shape, data }] of spelled) {
    const resized = (size: number | bigint): number | bigint =>
      images.has(Math.abs(Number(size))) ? image(Number(size)) : size;
    overrides.set(value, tensorOf(type, shape, Array.from(data as ArrayLike<number | bigint>, resized)));
  }
  const [{ nodes }] = prober.usages;
  if (spelled.size > 0 || nodes.length !== 1 || !traitsOf(nodes[0]).channelsFirst)
    return scaleOf(prober, image, overrides);
  // A spatial size is tied to no other, but its remainder by the stride decides where the last window falls.
  const spatial = (size: number, axis: number): number => {
    const least = floor + axis - 2;
    return size <= least ? size : least + ((size - least) % (nodes[0].ints("strides")?.[axis - 2] ?? 1));
  };
  return scaleOf(prober, (size, axis = 0) => (axis > 1 ? spatial(size, axis) : image(size)), overrides);
}

import { polynomialValue } from "../../tensor/dimension.ts";
import { type Shape, sizeOf } from "../../tensor/tensor.ts";
import type { Dim } from "../../tensor/value-type.ts";
import type { ProbedInput } from "./inputs.ts";

/** Concrete shapes for the inputs of one probe. */
export interface Layout {
  readonly shapes: readonly Shape[];
  /** The size that a static or a named dimension has here. */
  sizeOf(dim: number | string): number;
}

export interface LayoutOptions {
  /** Shrinks a static size; with an `axis`, that of the first input. */
  readonly resize?: (size: number, axis?: number) => number;
  /** Named dimensions whose size is given. */
  readonly fixed?: Readonly<Record<string, number>>;
  /** Added to free sizes from the third axis on, so that windows fit. */
  readonly reach?: number;
  /** Sizes that a free dimension may have to be a multiple of. */
  readonly factors?: readonly number[];
}

/** How free dimensions are filled: each name with a size of its own from `from` on, all alike but for a `batch`, or the `nth` with a size and the rest with `others`. */
export type Filling =
  | { readonly from: number }
  | { readonly all: number; readonly batch?: number }
  | { readonly nth: number; readonly size: number; readonly others?: number };

const MOST_SINGLED_OUT = 5;

/**
 * The distinct layouts in which all free dimensions have a size, or one of them. `names` are free dimensions that the
 * shapes may lack.
 */
export function layoutsOfSize(
  size: number,
  filled: (filling: Filling) => Layout,
  names: readonly string[] = [],
  others = size === 0 ? 2 : 1,
): Layout[] {
  const keyOf = (layout: Layout): string => `${layout.shapes.join(";")} ${names.map((name) => layout.sizeOf(name))}`;
  const singles = Array.from({ length: MOST_SINGLED_OUT }, (_, nth) => filled({ nth, size, others }));
  const layouts = new Map([filled({ all: size }), ...singles].map((layout) => [keyOf(layout), layout]));
  // A filling that finds no dimension to give the size to shows nothing.
  layouts.delete(keyOf(filled({ nth: -1, size, others })));
  return [...layouts.values()];
}

export const STAND_IN_RANKS = [3, 4, 2, 1, 5];

export const elementCount = ({ shapes }: Layout): number => shapes.reduce((sum, shape) => sum + sizeOf(shape), 0);

export const staticSizesOf = (inputs: readonly ProbedInput[]): number[] =>
  inputs.flatMap(({ shape = [], role }) => (role?.isParameter ? [] : shape.filter((dim) => typeof dim === "number")));

function rankedShapes(inputs: readonly ProbedInput[], rank: number): (readonly Dim[])[] {
  const dataRank = inputs.find(({ role }) => !role?.usualShape)?.shape?.length ?? rank;
  return inputs.map(({ shape, role }) => {
    const usual = role?.usualShape?.(dataRank);
    if (!shape) return usual ?? new Array<Dim>(dataRank).fill(undefined);
    return role?.isParameter ? shape.map((dim, axis) => (typeof dim === "number" ? dim : (usual?.[axis] ?? 1))) : shape;
  });
}

export function layoutOf(inputs: readonly ProbedInput[], filling: Filling, options: LayoutOptions, rank = 3): Layout {
  const { resize = (size) => size, fixed = {}, reach = 0 } = options;
  const named = new Map(Object.entries(fixed));
  const dims = rankedShapes(inputs, rank);
  const dataDims = dims.filter((_, input) => !inputs[input].role?.isParameter);
  const least = ("all" in filling && filling.all === 0) || ("nth" in filling && filling.size === 0) ? 0 : 1;
  let count = 0;
  const fresh = (axis: number): number => {
    if ("all" in filling) return axis === 0 ? (filling.batch ?? filling.all) : filling.all;
    if ("nth" in filling)
      return count++ === filling.nth ? filling.size : Math.max(filling.others ?? 1, axis > 1 ? reach : 0);
    return filling.from + count++ + (axis > 1 ? reach : 0);
  };
  const size = (dim: number | string, axis = 0): number => {
    if (typeof dim === "number") return resize(dim);
    // The nodes may rely on it that `4 * batch` is four times `batch`.
    const implied = polynomialValue(dim, (name) => size(name, axis)) ?? -1;
    const chosen = named.get(dim) ?? (implied >= least ? implied : fresh(axis));
    named.set(dim, chosen);
    return chosen;
  };
  // An unknown size is most likely the one that it is broadcast against.
  const guess = (fromEnd: number): number | string =>
    (!("all" in filling)
      ? dataDims.map((other) => other.at(fromEnd)).find((dim) => dim !== undefined && dim !== 1)
      : undefined) ?? `\0${fromEnd}`;
  const shapes = dims.map((shape, input) =>
    shape.map((dim, axis) => {
      if (typeof dim !== "number") return size(dim ?? guess(axis - shape.length), axis);
      return inputs[input].role?.isParameter ? dim : resize(dim, input === 0 ? axis : undefined);
    }),
  );
  return { shapes, sizeOf: size };
}

/** Ways to fill the unknown ranks and dimensions, the most telling first. Nothing says which the nodes accept. */
export function* layoutsOf(
  inputs: readonly ProbedInput[],
  options: LayoutOptions,
  likeliest?: readonly Shape[],
): Generator<Layout> {
  const seen = new Set<string>();
  if (likeliest) yield { ...layoutOf(inputs, { from: 2 }, options), shapes: likeliest };
  const fillings = function* (): Generator<Filling> {
    yield { from: 2 };
    const peers = staticSizesOf(inputs).map((size) => options.resize?.(size) ?? size);
    for (const all of new Set([4, ...peers.filter((size) => size > 1), 6, 8, 2, 3, 1, 12, 16, 32])) yield { all };
    for (const factor of options.factors ?? []) yield* [{ all: 1, batch: factor }, { all: factor }];
  };
  for (const rank of inputs.every(({ shape }) => shape) ? [0] : STAND_IN_RANKS) {
    for (const filling of fillings()) {
      const layout = layoutOf(inputs, filling, options, rank);
      const key = layout.shapes.join(";");
      if (!seen.has(key)) yield layout;
      seen.add(key);
    }
  }
}

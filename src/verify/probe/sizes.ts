import type { Node } from "../../graph/node.ts";
import { traitsOf } from "../../operators/traits.ts";
import { type Shape, sizeOf } from "../../tensor/tensor.ts";
import type { Dim } from "../../tensor/value-type.ts";

/** Sizes up to this are never shrunk. */
export const SMALL_SIZE = 4;

/** Says that `size` must stay `count` times as large as another size, such as heads times the size of a head. */
export interface Multiple {
  readonly size: number;
  readonly count: number;
  /** Groups of channels, not heads. */
  readonly areGroups: boolean;
}

interface SizeRules {
  /** Sizes up to this stay, and no larger one gets below it: some parameter reaches that far along an axis. */
  readonly floor: number;
  /** The sizes of constants that are used as they are. */
  readonly pinned: ReadonlySet<number>;
  readonly multiples: readonly Multiple[];
  /** The static sizes of each input. */
  readonly shapes: readonly Shape[];
  /** Constants spell out sizes: a product may then be more than a coincidence, and no two sizes may become one. */
  readonly areSpelled: boolean;
}

/** The multiples that a node's groups and heads ask for, given the shapes of its inputs. */
export function multiplesOf(node: Node, shapeOf: (input: number) => readonly Dim[] | undefined): Multiple[] {
  const multiples: Multiple[] = [];
  const add = (size: Dim, count: Dim, areGroups = false): void => {
    if (typeof size === "number" && typeof count === "number" && count > 1 && size % count === 0)
      multiples.push({ size, count, areGroups });
  };
  for (const { name, kind, value } of node.attributes) {
    if (kind !== "int") continue;
    if (name === "num_groups" || name === "group") add(shapeOf(0)?.[1], value, true);
    if (name === "num_heads" || name === "q_num_heads") add(shapeOf(0)?.at(-1), value);
    if (name === "blocksize" && node.is("DepthToSpace")) add(shapeOf(0)?.[1], value ** 2);
    if (name === "blocksize" && node.is("SpaceToDepth")) for (const axis of [2, 3]) add(shapeOf(0)?.[axis], value);
    if (name === "kv_num_heads") for (const input of [1, 2]) add(shapeOf(input)?.at(-1), value);
  }
  if (traitsOf(node).sharesHeads && shapeOf(0)?.length === 4) {
    const [queryHeads, keyHeads] = [shapeOf(0)?.[1], shapeOf(1)?.[1]];
    if (typeof queryHeads === "number" && typeof keyHeads === "number") add(queryHeads, queryHeads / keyHeads);
  }
  return multiples;
}

/** The sizes that come of merging neighbouring axes, each with its factors. Groups and heads count as axes. */
function mergedSizes({ shapes, multiples }: SizeRules): Map<number, Shape> {
  const merged = new Map<number, Shape>();
  for (const shape of shapes) {
    const splits = shape.flatMap((size, axis) =>
      multiples.flatMap(({ size: whole, count }) =>
        whole === size ? [shape.toSpliced(axis, 1, count, size / count)] : [],
      ),
    );
    for (const axes of [shape, ...splits].map((sizes) => sizes.filter((size) => size > 1))) {
      for (let start = 0; start < axes.length; start++) {
        for (let end = start + 2; end <= axes.length; end++) {
          const factors = axes.slice(start, end);
          if (!merged.has(sizeOf(factors))) merged.set(sizeOf(factors), factors);
        }
      }
    }
  }
  return merged;
}

/**
 * Gives each size a small one. Equal sizes stay equal, different ones different and even ones even, and a size
 * that is the double, the product or the sum of others stays that.
 */
export function shrinkSizes(sizes: Iterable<number>, rules: SizeRules): Map<number, number> {
  const { floor, pinned, multiples, areSpelled } = rules;
  const quotients = multiples.map(({ size, count }) => size / count);
  const all = new Set([...sizes, ...pinned, ...quotients]);
  const images = new Map<number, number>();
  const taken = new Set(pinned);
  const stated = new Set([...rules.shapes.flat(), ...quotients]);
  const merged = mergedSizes(rules);
  let last = floor;

  const derived = (size: number, mayBeProduct: boolean): number | undefined => {
    const known = [...images].filter(([other]) => other > 1).reverse();
    for (const [factor, image] of known) {
      const cofactor = size / factor === 2 ? 2 : mayBeProduct && images.get(size / factor);
      if (cofactor) return image * cofactor;
    }
    for (const [term, image] of images) {
      const rest = size - term === 1 ? 1 : images.get(size - term);
      if (rest) return image + rest;
    }
    return undefined;
  };

  const fresh = (size: number): number => {
    do last++;
    while (taken.has(last) || (size - last) % 2 !== 0);
    return Math.min(last, size);
  };

  const imageOf = (size: number): number => {
    if (pinned.has(size) || size <= SMALL_SIZE) return size;
    const multiple = multiples.find((candidate) => candidate.size === size);
    if (multiple) return multiple.count * (images.get(size / multiple.count) as number);
    if (size <= floor) return size;
    // Image sizes often equal the number of channels and then shrink no further, so a group is kept very small.
    const isGroup = multiples.some((other) => other.areGroups && other.size === other.count * size);
    const tiny = isGroup && floor === SMALL_SIZE ? [2, 3, 4].find((small) => !taken.has(small)) : undefined;
    if (tiny && !rules.shapes.flat().includes(size)) return tiny;
    const factors = areSpelled && !stated.has(size) ? merged.get(size) : undefined;
    if (factors) return sizeOf(factors.map((factor) => images.get(factor) as number));
    // The inputs' own sizes are more often multiples of each other by chance than by need.
    const image = derived(size, areSpelled && !stated.has(size));
    return image === undefined || (areSpelled && taken.has(image)) ? fresh(size) : image;
  };

  for (const size of [...all].sort((a, b) => a - b)) {
    const image = imageOf(size);
    images.set(size, image);
    taken.add(image);
  }
  return images;
}

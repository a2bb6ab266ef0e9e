import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import { divideExactly, multiply } from "../../tensor/dimension.ts";
import type { Dim, Dims } from "../../tensor/value-type.ts";
import { sameDim } from "../../tensor/value-type.ts";

// Reshapes, transposes and repeats only say where each element comes from. Two values that take their elements from
// the same places of one tensor are equal, however the nodes in between are written.

/** `size` steps of `stride` elements through the source. A stride of 0 repeats. */
export interface Run {
  readonly size: Dim;
  readonly stride: Dim;
}

/** Nested runs, the outermost first. An axis of size 1 has none. */
export type Axis = readonly Run[];

export type Layout = readonly Axis[];

const runsOf = (size: Dim, stride: Dim): Axis => (size === 1 ? [] : [{ size, stride }]);

/** The layout of the source itself. */
export function rowMajor(shape: Dims): Layout {
  const layout: Axis[] = [];
  let stride: Dim = 1;
  for (const size of shape.toReversed()) {
    layout.unshift(runsOf(size, stride));
    stride = multiply(stride, size);
  }
  return layout;
}

function joinedRuns(outer: Run | undefined, inner: Run): Run | undefined {
  const isAdjacent = outer && sameDim(outer.stride, multiply(inner.stride, inner.size));
  return isAdjacent ? { size: multiply(outer.size, inner.size), stride: inner.stride } : undefined;
}

/** With as few runs as possible, which makes equal axes look alike. */
function compacted(axis: Axis): Axis {
  if (axis.length < 2) return axis;
  const runs: Run[] = [];
  for (const run of axis) {
    const joined = joinedRuns(runs.at(-1), run);
    if (joined) runs.pop();
    runs.push(joined ?? run);
  }
  return runs;
}

function sameAxis(a: Axis, b: Axis): boolean {
  const [left, right] = [compacted(a), compacted(b)];
  return (
    left.length === right.length &&
    left.every(({ size, stride }, i) => sameDim(size, right[i].size) && sameDim(stride, right[i].stride))
  );
}

export const sameAxes = (a: Layout, b: Layout): boolean =>
  a.length === b.length && a.every((axis, i) => sameAxis(axis, b[i]));

/** The permutation that makes `wanted` of `layout`. */
export function permutationTo(layout: Layout, wanted: Layout): number[] | undefined {
  const perm: number[] = [];
  for (const axis of wanted) perm.push(layout.findIndex((other, i) => !perm.includes(i) && sameAxis(axis, other)));
  return layout.length === wanted.length && !perm.includes(-1) ? perm : undefined;
}

/** Takes an axis of that size off the inner end of `runs`. */
function takeAxis(runs: Run[], size: Dim): Axis | undefined {
  const axis: Run[] = [];
  for (let missing = size; missing !== 1; ) {
    const run = runs.pop();
    if (!run) return undefined;
    const stillMissing = divideExactly(missing, run.size);
    if (stillMissing !== undefined) {
      axis.unshift(run);
      missing = stillMissing;
      continue;
    }
    const rest = divideExactly(run.size, missing);
    if (rest !== undefined) {
      runs.push({ size: rest, stride: multiply(run.stride, missing) });
      return [{ size: missing, stride: run.stride }, ...axis];
    }
    const joined = joinedRuns(runs.pop(), run);
    if (!joined) return undefined;
    runs.push(joined);
  }
  return axis;
}

export function reshaped(layout: Layout, shape: Dims): Layout | undefined {
  const runs = layout.flat();
  const axes = shape.toReversed().map((size) => takeAxis(runs, size));
  return runs.length === 0 && axes.every((axis) => axis !== undefined) ? axes.reverse() : undefined;
}

/** For Expand and Tile, which both put the copies outside of what an axis holds. */
function repeated(layout: Layout, from: Dims, to: Dims): Layout | undefined {
  const added = to.length - from.length;
  const copies = to.map((size, axis) => divideExactly(size, from[axis - added] ?? 1));
  if (copies.includes(undefined)) return undefined;
  return copies.map((count, axis) => [...runsOf(count, 0), ...(layout[axis - added] ?? [])]);
}

/** The layout of a node's result, from that of its data. Any operator but the three named must keep the order. */
export function layoutAfter(node: Node, layout: Layout, from: Dims, facts: Facts): Layout | undefined {
  const to = node.outputs[0] && facts.shape(node.outputs[0]);
  if (!to || to.includes(0) || from.includes(0)) return undefined;
  if (node.is("Expand") || node.is("Tile")) return repeated(layout, from, to);
  if (!node.is("Transpose")) return reshaped(layout, to);
  const axes = node.ints("perm")?.map((axis) => layout[axis]) ?? layout.toReversed();
  return axes.every((axis) => axis !== undefined) ? axes : undefined;
}

/** [batch, heads, sequence, size] as [batch, sequence, heads * size]. */
export const packed = ([batch, heads, sequence, size]: Layout): Layout => [batch, sequence, [...heads, ...size]];

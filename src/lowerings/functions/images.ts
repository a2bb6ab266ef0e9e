import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import { fromFront, integersBetween } from "../../tensor/indices.ts";
import type { Dim } from "../../tensor/value-type.ts";
import { KEEP, reshaped } from "../reshape.ts";
import type { Definition } from "./definition.ts";
import { inWorkingType } from "./precision.ts";
import { floatOfSize, joined, positions, type Size } from "./sizes.ts";

export function spatialRankOf(op: Primitives, node: Node): number {
  const rows = op.facts.shape(node.input(0))?.[1];
  const rank = op.facts.shape(node.input(1))?.[0];
  const count = typeof rows === "number" ? rows : typeof rank === "number" ? rank - 2 : undefined;
  if (count === 2 || count === 3) return count;
  return refuse(
    "unknown-size",
    "the grid is not known to be 2-D or 3-D",
    "declare theta's shape in the model's value_info",
  );
}

/** The centers of `count` cells that fill -1 to 1, or points from -1 to 1 if corners are aligned. */
function coordinates(op: Primitives, node: Node, count: Size, type: ElementType): Value {
  const one = op.scalar(1, type);
  const doubled = op.Mul(op.cast(positions(op, count), type), op.scalar(2, type));
  const length = floatOfSize(op, count, type);
  const fromZero = node.int("align_corners")
    ? op.Div(doubled, op.Max(op.Sub(length, one), one))
    : op.Div(op.Add(doubled, one), length);
  return op.Sub(fromZero, one);
}

/** One row (x, y, z, 1), or (x, y, 1), for each point of the grid. */
function gridPoints(op: Primitives, node: Node, sizes: readonly Size[], type: ElementType): Value {
  const shape = op.ints(joined(op, [...sizes, 1]));
  const alongAxes = sizes.map((size, axis) =>
    op.Unsqueeze(coordinates(op, node, size, type), integersBetween(1, sizes.length - axis + 1)),
  );
  const columns = [...alongAxes.toReversed(), op.scalar(1, type)].map((column) => op.call("Expand", [column, shape]));
  return op.Reshape(op.Concat(columns, sizes.length), [-1, columns.length]);
}

export const affineGrid: Definition = {
  opType: "AffineGrid",
  example: { inputs: [{ shape: [2, 2, 3] }, { shape: [4], element: "int64", contents: [2, 3, 4, 5] }] },
  documented(op, node) {
    const rank = spatialRankOf(op, node);
    const known = op.facts.dims(node.input(1));
    const sizes = integersBetween(2, 2 + rank).map((i): Size => {
      const dim = known?.[i];
      return typeof dim === "number" ? dim : op.Slice(node.input(1), [i], [i + 1]);
    });
    return inWorkingType(op, node.input(0), (theta) => {
      const points = gridPoints(op, node, sizes, op.elementOf(theta));
      // ONNX Runtime cannot broadcast a matrix on the left over an empty batch.
      const moved = op.call("MatMul", [theta, op.Transpose(points, [1, 0])]);
      return reshaped(op, op.Transpose(moved, [0, 2, 1]), [KEEP, ...sizes, rank]);
    });
  },
};

/** Undefined unless the sizes on both sides are static. */
function staticCropPad(
  op: Primitives,
  node: Node,
  shape: readonly Dim[],
  wanted: readonly number[],
): Value | undefined {
  const axes = node.ints("axes")?.map((axis) => fromFront(axis, shape.length)) ?? [...shape.keys()];
  const pads = new Array<number>(2 * shape.length).fill(0);
  const crop = { starts: [] as number[], ends: [] as number[], axes: [] as number[] };
  if (axes.length !== wanted.length) return undefined;
  for (const [i, axis] of axes.entries()) {
    const size = shape[axis];
    if (typeof size !== "number") return undefined;
    const margin = Math.floor(Math.abs(size - wanted[i]) / 2);
    if (size < wanted[i]) [pads[axis], pads[axis + shape.length]] = [margin, wanted[i] - size - margin];
    if (size <= wanted[i]) continue;
    crop.starts.push(margin);
    crop.ends.push(margin + wanted[i]);
    crop.axes.push(axis);
  }
  const padded = pads.some(Boolean) ? op.call("Pad", [node.input(0), op.ints(pads)]) : node.input(0);
  return crop.axes.length > 0 ? op.Slice(padded, crop.starts, crop.ends, crop.axes) : padded;
}

function dynamicCropPad(op: Primitives, node: Node): Value {
  const [data, wanted, listed] = [node.input(0), op.cast(node.input(1), "int64"), node.ints("axes")];
  const axes = listed && op.ints(listed);
  const two = op.ints([2]);
  const sizesOnAxes = (value: Value): Value => (axes ? op.call("Gather", [op.Shape(value), axes]) : op.Shape(value));
  const sizes = sizesOnAxes(data);
  const missing = op.Sub(op.Max(sizes, wanted), sizes);
  const before = op.Div(missing, two);
  const padded = op.call("Pad", [data, op.Concat([before, op.Sub(missing, before)], 0), undefined, axes]);
  const starts = op.Div(op.Sub(sizesOnAxes(padded), wanted), two);
  return op.Slice(padded, starts, op.Add(starts, wanted), axes);
}

export const centerCropPad: Definition = {
  opType: "CenterCropPad",
  example: { inputs: [{ shape: [9, 4, 3] }, { shape: [2], element: "int64" }], settings: { axes: [0, 1] } },
  documented(op, node) {
    const [shape, wanted] = [op.facts.shape(node.input(0)), op.known(node.input(1))];
    return (shape && wanted && staticCropPad(op, node, shape, wanted)) ?? dynamicCropPad(op, node);
  },
};

import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { floatOfSize, joined, sizeAt, sizeOfAxes } from "../functions/sizes.ts";
import type { Body } from "../lowering.ts";
import { KEEP, reshaped } from "../reshape.ts";
import { sizeVector } from "../shapes.ts";
import { tooNew } from "../versions/adapter.ts";

/** A row or column next to each sampling point, in the shape [batch, 1, points]. */
interface Neighbour {
  readonly index: Value;
  readonly weight: Value | undefined;
}

/** `coordinate` runs from -1 to 1. With zero padding, indices are those of the image with a frame of zeros. */
function neighboursOf(op: Primitives, node: Node, coordinate: Value, axis: number): Neighbour[] {
  const number = (value: number): Value => op.scalarLike(value, coordinate);
  const size = floatOfSize(op, sizeAt(op, node.input(0), axis), op.elementOf(coordinate));
  const [shifted, last] = [op.Add(coordinate, number(1)), op.Sub(size, number(1))];
  const position =
    node.int("align_corners") === 0
      ? op.Div(op.Sub(op.Mul(shifted, size), number(1)), number(2))
      : op.Mul(op.Div(shifted, number(2)), last);
  const isFramed = node.string("padding_mode") === "zeros";
  const indexOf = (place: Value): Value => {
    const [from, end] = isFramed ? [op.Add(place, number(1)), op.Add(size, number(1))] : [place, last];
    return op.cast(op.Min(op.Max(from, number(0)), end), "int64");
  };
  if (node.string("mode") === "nearest") return [{ index: indexOf(op.call("Round", [position])), weight: undefined }];
  const floor = op.call("Floor", [position]);
  const fraction = op.Sub(position, floor);
  return [
    { index: indexOf(floor), weight: op.Sub(number(1), fraction) },
    { index: indexOf(op.Add(floor, number(1))), weight: fraction },
  ];
}

/** Gathers the neighbours of each point from the flattened image. */
export const gridSample: Body = (op, node) => {
  const [image, grid] = [node.input(0), node.input(1)];
  const [mode, padding, type] = [node.string("mode"), node.string("padding_mode"), op.elementOf(image)];
  if (
    mode.endsWith("cubic") ||
    padding === "reflection" ||
    !isFloat(type) ||
    (op.opset >= 20 && op.rankOf(image) !== 4)
  )
    tooNew(op, `${mode} GridSample of ${type} with ${padding} padding`);
  const wide = type === "float64" ? type : "float32";
  const points = reshaped(op, op.cast(grid, wide), [KEEP, sizeOfAxes(op, grid, 1, 3), 2]);
  const [x, y] = op.Split(op.Transpose(points, [0, 2, 1]), [1, 1], 1, 2);
  const data = op.cast(image, wide);
  const framed = padding === "zeros" ? op.withInts("Pad", data, { pads: [0, 0, 1, 1, 0, 0, 1, 1] })[0] : data;
  const [pixels, width] = [reshaped(op, framed, [KEEP, KEEP, sizeOfAxes(op, framed, 2)]), sizeVector(op, framed, 3)];
  const perChannel = op.ints(joined(op, [1, sizeAt(op, image, 1), 1]));
  const columns = neighboursOf(op, node, x, 3);
  const terms = neighboursOf(op, node, y, 2).flatMap((row) => {
    const start = op.Mul(row.index, width);
    return columns.map((column) => {
      const indices = op.call("Expand", [op.Add(start, column.index), perChannel]);
      const values = op.call("GatherElements", [pixels, indices], { axis: 2 });
      return row.weight && column.weight ? op.Mul(values, op.Mul(row.weight, column.weight)) : values;
    });
  });
  const sum = terms.reduce((a, b) => op.Add(a, b));
  return op.cast(reshaped(op, sum, [KEEP, KEEP, sizeAt(op, grid, 1), sizeAt(op, grid, 2)]), type);
};

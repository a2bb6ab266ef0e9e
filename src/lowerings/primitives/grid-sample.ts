import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { workingType } from "../functions/precision.ts";
import { floatOfSize, sizeAt, sizeOfAxes } from "../functions/sizes.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { KEEP, reshaped } from "../reshape.ts";
import { range } from "../shapes.ts";
import { cubic, INTERPOLATES_FLOATS, interpolated, LINEAR, ownImages, weightedPixels } from "./interpolation.ts";

/** No filter reaches the image from further outside than this. */
const REACH = 3;

/** The position in pixels of a coordinate that runs from -1 to 1. */
function positionOf(op: Primitives, node: Node, coordinate: Value, size: Value): Value {
  const number = (value: number): Value => op.scalarLike(value, coordinate);
  const shifted = op.Add(coordinate, number(1));
  const position =
    node.int("align_corners") === 0
      ? op.Div(op.Sub(op.Mul(shifted, size), number(1)), number(2))
      : op.Mul(op.Div(shifted, number(2)), op.Sub(size, number(1)));
  if (node.string("padding_mode") === "reflection") return position;
  return op.Min(op.Max(position, number(-REACH)), op.Add(size, number(REACH)));
}

/** Mirrors whole places at the centres of the end pixels, or else at their outer edges. */
function reflected(op: Primitives, places: Value, size: Value, atCentres: boolean): Value {
  const number = (value: number): Value => op.scalarLike(value, places);
  const twice = op.Add(size, size);
  const period = atCentres ? op.Max(op.Sub(twice, number(2)), number(1)) : twice;
  const phase = op.Sub(places, op.Mul(op.call("Floor", [op.Div(places, period)]), period));
  return op.Min(phase, op.Sub(atCentres ? period : op.Sub(period, number(1)), phase));
}

const gridSample: Body = (op, node) => {
  const [image, grid] = [node.input(0), node.input(1)];
  const [mode, padding] = [node.string("mode"), node.string("padding_mode")];
  const axes = (op.facts.shape(image)?.length ?? (node.opset < 20 ? 4 : op.rankOf(grid))) - 2;
  const type = workingType(op.elementOf(grid), mode === "nearest" ? "float32" : op.elementOf(image));
  const points = reshaped(op, op.cast(grid, type), [KEEP, sizeOfAxes(op, grid, 1, axes + 1), axes]);
  const sizes = range(axes).map((i) => floatOfSize(op, sizeAt(op, image, i + 2), type));
  // A grid lists the innermost axis first.
  const positions = sizes.map((size, i) =>
    positionOf(op, node, op.call("Gather", [points, op.scalar(axes - 1 - i, "int64")], { axis: 2 }), size),
  );
  const moved = (places: Value, i: number): Value =>
    padding === "reflection" ? reflected(op, places, sizes[i], node.int("align_corners") !== 0) : places;
  const reading = { images: ownImages(op, image, 2), outside: padding === "zeros" ? "zeros" : "border" } as const;
  const filter = mode.endsWith("cubic") ? cubic(-0.75) : LINEAR;
  const values =
    mode === "nearest"
      ? weightedPixels(op, image, {
          ...reading,
          neighbours: positions.map((position, i) => ({ places: moved(op.call("Round", [position]), i) })),
        })
      : op.castLike(interpolated(op, op.cast(image, type), positions, { ...reading, filter, moved }), image);
  const gridSizes = range(axes).map((i) => sizeAt(op, grid, i + 1));
  return reshaped(op, op.Transpose(values, [0, 2, 1]), [KEEP, KEEP, ...gridSizes]);
};

export const gridSampleLowerings = (): Lowering[] => [
  lowering("GridSample", "as a Gather of the neighbours", gridSample, { since: 16, when: INTERPOLATES_FLOATS }),
];

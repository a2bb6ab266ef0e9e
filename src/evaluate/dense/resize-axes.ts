import type { Node } from "../../graph/node.ts";
import { numbersOf, type Shape } from "../../tensor/tensor.ts";
import { type Call, invalid } from "../kernel.ts";
import { resolveAxes } from "../loops/axes.ts";
import { choose } from "./operands.ts";

/** How one axis is resized. */
export interface ResizedAxis {
  readonly input: number;
  readonly output: number;
  readonly scale: number;
  /** The region of interest, as fractions of the axis. */
  readonly start: number;
  readonly end: number;
}

type Rounder = (value: number) => number;

/** The position in the input of an output index. `round` is applied where a runtime's arithmetic would round. */
export type Transform = (index: number, axis: ResizedAxis, round: Rounder) => number;

const halfPixel: Transform = (index, { scale }, round) => round((index + 0.5) / round(scale)) - 0.5;

const TRANSFORMS: Readonly<Record<string, Transform>> = {
  half_pixel: halfPixel,
  half_pixel_symmetric: (index, { input, output, scale }, round) => {
    const offset = round((input / 2) * (1 - round(output / round(scale * input))));
    return round(offset + round((index + 0.5) / round(scale))) - 0.5;
  },
  pytorch_half_pixel: (index, axis, round) => (axis.output > 1 ? halfPixel(index, axis, round) : 0),
  tf_half_pixel_for_nn: (index, axis, round) => halfPixel(index, axis, round) + 0.5,
  asymmetric: (index, { scale }, round) => round(index / round(scale)),
  // The standard's tests divide by the length before it is rounded down; ONNX Runtime divides by the rounded one.
  align_corners: (index, { input, output, scale }, round) =>
    output > 1 ? round((index * (input - 1)) / (Math.fround(scale * input) - 1)) : 0,
  tf_crop_and_resize: (index, { input, output, start, end }, round) =>
    round((start + (end - start) * (output > 1 ? index / (output - 1) : 0.5)) * (input - 1)),
};

/** Upsample and Resize-10 have no attribute for it. */
export const transformNameOf = (node: Node): string => node.string("coordinate_transformation_mode", "asymmetric");

export const transformOf = (node: Node): Transform =>
  choose("coordinate_transformation_mode", transformNameOf(node), TRANSFORMS);

function listInput(call: Call, index: number): number[] {
  const tensor = call.optional(index);
  return tensor ? numbersOf(tensor) : [];
}

function scalesOf(call: Call): readonly number[] {
  const { node } = call;
  if (node.opset < 7) return [1, 1, node.float("height_scale"), node.float("width_scale")];
  if (node.opset < 9) return node.require("floats", "scales");
  return listInput(call, node.is("Resize") && node.opset >= 11 ? 2 : 1);
}

/** The scales that reach `sizes`, as far as the aspect ratio may change. */
function scalesForSizes(node: Node, sizes: readonly number[], extents: Shape): number[] {
  const ratios = sizes.map((size, i) => (size === extents[i] ? 1 : size / extents[i]));
  const common = choose("keep_aspect_ratio_policy", node.string("keep_aspect_ratio_policy", "stretch"), {
    stretch: undefined,
    not_larger: Math.min(...ratios),
    not_smaller: Math.max(...ratios),
  });
  return ratios.map((ratio) => common ?? ratio);
}

export function resizedAxes(call: Call): ResizedAxis[] {
  const { node } = call;
  const { shape } = call.tensor(0);
  const listed = node.ints("axes");
  const axes = listed?.length ? resolveAxes(listed, shape.length) : [...shape.keys()];
  const given = scalesOf(call);
  const sizes = listInput(call, 3);
  if (given.length + sizes.length !== axes.length || (given.length > 0 && sizes.length > 0)) {
    invalid(`exactly one of scales and sizes must be given, with ${axes.length} values`);
  }
  if (given.some((scale) => !(scale > 0))) invalid(`the scales [${given}] must be positive`);
  const isCropped = transformNameOf(node) === "tf_crop_and_resize";
  const region = isCropped ? listInput(call, 1) : [];
  if (isCropped && region.length !== 2 * axes.length) invalid(`roi must have ${2 * axes.length} values`);

  const extents = axes.map((axis) => shape[axis]);
  const scales = sizes.length > 0 ? scalesForSizes(node, sizes, extents) : given;
  return shape.map((input, axis) => {
    const i = axes.indexOf(axis);
    if (i < 0) return { input, output: input, scale: 1, start: 0, end: 1 };
    const scale = scales[i];
    // The product is taken in float32, so that a scale of 0.7 turns 10 into 7.
    const output = sizes.length > 0 ? Math.round(scale * input) : Math.floor(Math.fround(scale * input));
    return { input, output, scale, start: region[i] ?? 0, end: region[axes.length + i] ?? 1 };
  });
}

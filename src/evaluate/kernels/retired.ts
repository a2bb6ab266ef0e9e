import { elementTypeOfCode } from "../../tensor/element-type.ts";
import { numbersOf, type Shape, sizeOf, tensorOf } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable } from "../kernel.ts";
import { filled } from "../loops/elements.ts";
import { parametric } from "./activations.ts";
import { section, slicingKernels } from "./slicing.ts";
import { softplus } from "./special-functions.ts";
import { mapNumbers } from "./unary.ts";

// The experimental operators that left the standard.

function imageShape({ node, tensor }: Call): Shape {
  const { shape } = tensor(0);
  return shape.length === 4 ? shape : invalid(`${node.opType} needs a shape [N,C,H,W], not [${shape}]`);
}

function filledShape({ node, optional }: Call): Shape {
  const input = optional(0);
  if (!input) return node.ints("shape") ?? [];
  return [...(node.int("input_as_shape") ? numbersOf(input) : input.shape), ...(node.ints("extra_shape") ?? [])];
}

export const retiredKernels: KernelTable = {
  Affine: parametric(["alpha", "beta"], (x, alpha, beta) => alpha * x + beta),
  ParametricSoftplus: parametric(["alpha", "beta"], (x, alpha, beta) => alpha * softplus(beta * x)),
  Scale: parametric(["scale"], (x, scale) => scale * x),
  ScaledTanh: parametric(["alpha", "beta"], (x, alpha, beta) => alpha * Math.tanh(beta * x)),
  DynamicSlice: (call) => slicingKernels.Slice(call),

  ImageScaler(call) {
    const [x, [, channels, height, width]] = [call.tensor(0), imageShape(call)];
    const [scale, bias] = [call.node.float("scale"), call.node.get("floats", "bias") ?? []];
    if (bias.length === 0) return mapNumbers(x, (value) => scale * value);
    if (bias.length !== channels) invalid(`${bias.length} biases do not fit ${channels} channels`);
    const values = numbersOf(x).map((value, i) => scale * value + bias[Math.floor(i / (height * width)) % channels]);
    return tensorOf(x.type, x.shape, values);
  },

  Crop(call) {
    const [, , height, width] = imageShape(call);
    const [left, top, right, bottom] = call.node.require("ints", "border");
    const [rows = height - top - bottom, columns = width - left - right] = call.node.ints("scale") ?? [];
    if (!(Math.min(left, top, rows, columns, height - top - rows, width - left - columns) >= 0))
      invalid(`the crop does not lie in an image of ${height} by ${width}`);
    return section(section(call.tensor(0), 2, top, rows), 3, left, columns);
  },

  ConstantFill(call) {
    const type = elementTypeOfCode(call.node.int("dtype")) ?? invalid("ConstantFill names a type that is unknown");
    const [value, shape] = [call.node.float("value"), filledShape(call)];
    const [element] = tensorOf(call.resultType(type), [], [type === "bool" ? Number(value !== 0) : value]).data;
    return filled(call.resultType(type), shape, element);
  },

  GivenTensorFill(call) {
    const [values, shape] = [call.node.require("floats", "values"), filledShape(call)];
    if (values.length !== sizeOf(shape)) invalid(`${values.length} values do not fill the shape [${shape}]`);
    return tensorOf(call.optional(0)?.type ?? call.resultType("float32"), shape, values);
  },
};

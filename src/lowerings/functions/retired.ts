import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import { tensorOf } from "../../tensor/tensor.ts";
import { scaledBy } from "../primitives/operands.ts";
import { reshaped } from "../reshape.ts";
import type { Definition } from "./definition.ts";
import { typeAttribute } from "./precision.ts";
import { joined, type Size, sizesOf } from "./sizes.ts";
import { ELEMENTWISE } from "./smooth-activations.ts";

// The experimental operators that left the standard, in operators that it has.

const IMAGE = [{ shape: [2, 3, 4, 5] }];

const affine: Definition = {
  opType: "Affine",
  example: { ...ELEMENTWISE, settings: { alpha: 2, beta: 0.5 } },
  documented: (op, node) =>
    op.Add(scaledBy(op, node.input(0), node.float("alpha")), op.scalarLike(node.float("beta"), node.input(0))),
};

const scale: Definition = {
  opType: "Scale",
  example: { ...ELEMENTWISE, settings: { scale: 2 } },
  documented: (op, node) => scaledBy(op, node.input(0), node.float("scale")),
};

/** alpha f(beta x). */
const stretched = (opType: string, activation: string): Definition => ({
  opType,
  example: { ...ELEMENTWISE, settings: { alpha: 2, beta: 0.5 } },
  documented: (op, node) =>
    scaledBy(op, op.call(activation, [scaledBy(op, node.input(0), node.float("beta"))]), node.float("alpha")),
});

const imageScaler: Definition = {
  opType: "ImageScaler",
  example: { inputs: IMAGE, settings: { scale: 0.5, bias: [1, 2, 3] } },
  documented(op, node) {
    const [image, bias] = [node.input(0), node.get("floats", "bias") ?? []];
    const scaled = scaledBy(op, image, node.float("scale"));
    return bias.length > 0
      ? op.Add(scaled, op.constant(tensorOf(op.elementOf(image), [bias.length, 1, 1], bias)))
      : scaled;
  },
};

const crop: Definition = {
  opType: "Crop",
  example: { inputs: IMAGE, settings: { border: [1, 1, 2, 0] } },
  documented(op, node) {
    const [border, size] = [node.require("ints", "border"), node.ints("scale") ?? []];
    if (border.length !== 4 || ![0, 2].includes(size.length) || [...border, ...size].some((entry) => entry < 0))
      refuse("attribute-range", "Crop needs 4 borders, and 2 sizes or none; none may be negative");
    const [left, top, right, bottom] = border;
    const ends = size.length > 0 ? [top + size[0], left + size[1]] : [-bottom || Infinity, -right || Infinity];
    return op.Slice(node.input(0), [top, left], ends, [2, 3]);
  },
};

const dynamicSlice: Definition = {
  opType: "DynamicSlice",
  example: { inputs: [...IMAGE, { shape: [2], element: "int64" }, { shape: [2], element: "int64" }] },
  documented(op, node) {
    const [starts, ends] = [1, 2].map((i) => op.cast(node.input(i), "int64"));
    return op.Slice(node.input(0), starts, ends, node.inputs[3] && op.cast(node.inputs[3], "int64"));
  },
};

/** The `shape` attribute; or else the input's shape or contents, followed by `extra_shape`. */
function filledSizes(op: Primitives, node: Node): readonly Size[] {
  const [input] = node.inputs;
  if (!input) return node.ints("shape") ?? [];
  if (node.ints("shape")) refuse("attribute-range", `${node.opType} takes an input or a shape, not both`);
  const leading = node.int("input_as_shape") === 0 ? sizesOf(op, input) : [op.cast(input, "int64")];
  return [...leading, ...(node.ints("extra_shape") ?? [])];
}

const constantFill: Definition = {
  opType: "ConstantFill",
  example: { inputs: [], settings: { shape: [2, 3], value: 0.5 } },
  documented(op, node) {
    const [shape, type] = [op.ints(joined(op, filledSizes(op, node))), typeAttribute(node, "dtype", () => "float32")];
    const value = op.cast(op.scalar(node.float("value"), "float32"), type);
    return op.call("Expand", [value, shape]);
  },
};

const givenTensorFill: Definition = {
  opType: "GivenTensorFill",
  example: { inputs: [], settings: { shape: [2, 2], values: [1, 2, 3, 4] } },
  documented(op, node) {
    const type = node.inputs[0] ? op.elementOf(node.inputs[0]) : "float32";
    return reshaped(op, op.vector(node.require("floats", "values"), type), filledSizes(op, node));
  },
};

export const RETIRED_DEFINITIONS: readonly Definition[] = [
  affine,
  constantFill,
  crop,
  dynamicSlice,
  givenTensorFill,
  imageScaler,
  stretched("ParametricSoftplus", "Softplus"),
  scale,
  stretched("ScaledTanh", "Tanh"),
];

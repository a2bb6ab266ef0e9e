import { settingsOf } from "../../graph/builder.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isHalf } from "../../tensor/element-type.ts";
import type { Definition } from "./definition.ts";
import { typeAttribute, workingType } from "./precision.ts";

export const castLike: Definition = {
  opType: "CastLike",
  example: { inputs: [{ shape: [2, 8] }, { shape: [], element: "int32" }] },
  documented(op, node) {
    const [input, to] = [node.input(0), op.elementOf(node.input(1))];
    const from = op.facts.element(input);
    if (from === to) return input;
    // The constant of another body is written in the type that it is cast to.
    const isBodyConstant = from === "float32" && input.producer?.is("Constant") && op.facts.shape(input)?.length === 0;
    const number = isBodyConstant && (isHalf(to) || to === "float64") ? op.known(input)?.[0] : undefined;
    return number === undefined ? op.call("Cast", [input], { ...settingsOf(node), to }) : op.scalar(number, to);
  },
};

const LARGEST_UINT8 = 255;

function quantizedWith(op: Primitives, x: Value, usable: (scale: Value, zero: Value) => Value): Ports {
  const [zero, largest] = [0, LARGEST_UINT8].map((value) => op.scalar(value, "float32"));
  const low = op.Min(op.reduce("ReduceMin", x, undefined, false), zero);
  const high = op.Max(op.reduce("ReduceMax", x, undefined, false), zero);
  const scale = usable(op.Div(op.Sub(high, low), largest), zero);
  const offset = op.call("Clip", [op.Sub(zero, op.Div(low, scale)), zero, largest]);
  const zeroPoint = op.cast(op.call("Round", [offset]), "uint8");
  return [op.call("QuantizeLinear", [x, scale, zeroPoint]), scale, zeroPoint];
}

export const dynamicQuantizeLinear: Definition = {
  opType: "DynamicQuantizeLinear",
  example: { inputs: [{ shape: [2, 8] }] },
  documented: (op, node) => quantizedWith(op, node.input(0), (scale) => scale),
  corrected: {
    reason: "divides by a scale of 0 when all values are 0",
    body: (op, node) =>
      quantizedWith(op, node.input(0), (scale, zero) =>
        op.Where(op.binary("Equal", scale, zero), op.scalar(1, "float32"), scale),
      ),
  },
};

function drawn(op: Primitives, node: Node, comparison: "Greater" | "Less", probabilities: Value): Value {
  const uniform = op.call("RandomUniformLike", [probabilities], { seed: node.get("float", "seed") });
  const type = typeAttribute(node, "dtype", () => op.elementOf(node.input(0)));
  return op.cast(op.binary(comparison, uniform, probabilities), type);
}

export const bernoulli: Definition = {
  opType: "Bernoulli",
  example: { inputs: [{ shape: [2, 8] }] },
  documented: (op, node) => drawn(op, node, "Greater", node.input(0)),
  corrected: {
    reason: "is inverted: it draws 1 with probability 1 - p",
    // A 16-bit draw can round up to 1, which is below no probability.
    body: (op, node) => drawn(op, node, "Less", op.cast(node.input(0), workingType(op.elementOf(node.input(0))))),
  },
};

import type { Finding } from "../../diagnostics/finding.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { bitsOf, isFloat } from "../../tensor/element-type.ts";
import { scalarOf, sizeOf, type Tensor, vectorOf } from "../../tensor/tensor.ts";
import { fitsIn } from "../casts.ts";
import { operandsOf } from "../primitives/operands.ts";
import { constantNumbers } from "../shapes.ts";
import { type Adapter, restate, tooNew, unchanged } from "./adapter.ts";

function tensorOfConstant(node: Node): Tensor {
  const [attribute] = node.attributes;
  const name = attribute?.name ?? "value";
  if (name === "value_float") return scalarOf("float32", node.float(name));
  if (name === "value_floats") return vectorOf("float32", node.require("floats", name));
  if (name === "value_int") return scalarOf("int64", attribute.exact?.[0] ?? node.int(name));
  if (name === "value_ints") return vectorOf("int64", attribute.exact ?? node.require("ints", name));
  if (name === "value_string") return { type: "string", shape: [], data: [node.string(name)] };
  const data = [...node.require("strings", "value_strings")];
  return { type: "string", shape: [data.length], data };
}

/** `value_int`, `value_floats` and the like are new. */
export const constantForms: Adapter = {
  operators: ["Constant"],
  boundary: 12,
  down: {
    applies: (node) => !node.attribute("value") && !node.attribute("sparse_value"),
    body: (op, node) => op.constant(tensorOfConstant(node)),
  },
};

/** The most elements that a sparse constant may have to be written out. */
const MAX_DENSE_ELEMENTS = 2 ** 24;

export const sparseConstant: Adapter = {
  operators: ["Constant"],
  boundary: 11,
  down: {
    applies: (node) => node.attribute("sparse_value") !== undefined,
    body(op, node) {
      const sparse = node.require("sparse_tensor", "sparse_value");
      if (sizeOf(sparse.shape) > MAX_DENSE_ELEMENTS)
        tooNew(op, `a sparse Constant of more than ${MAX_DENSE_ELEMENTS} elements`);
      return op.constant(sparse.read());
    },
  },
};

/** `min` and `max` become inputs. Their defaults were the ends of float32, and become those of the data's type. */
const clipBounds: Adapter = {
  operators: ["Clip"],
  boundary: 11,
  up: {
    body(op, node) {
      const data = node.input(0);
      const bound = (name: string): Value | undefined =>
        node.attribute(name) || op.facts.element(data) === "float64"
          ? op.scalarLike(node.float(name), data)
          : undefined;
      return op.call("Clip", [data, bound("min"), bound("max")]);
    },
  },
  down: {
    body(op, node) {
      const [data, low, high] = [node.input(0), node.inputs[1], node.inputs[2]];
      const type = op.elementOf(data);
      const isAttribute = (bound: Value | undefined): boolean =>
        !bound || (op.facts.constant(bound) !== undefined && fitsIn("float32", bound, op.facts));
      if (isFloat(type) && isAttribute(low) && isAttribute(high)) {
        const open = type === "float64" ? Infinity : undefined;
        const min = constantNumbers(op.facts, low)?.[0] ?? (open && -open);
        return op.call("Clip", [data], { min, max: constantNumbers(op.facts, high)?.[0] ?? open });
      }
      const raised = low ? op.call("Max", [data, low]) : data;
      return high ? op.call("Min", [raised, high]) : raised;
    },
  },
};

/** An integer power as a product, which is exact where a float is not. */
function multipliedOut(op: Primitives, base: Value, exponent: number): Value {
  if (exponent === 1) return base;
  const half = multipliedOut(op, base, Math.floor(exponent / 2));
  return exponent % 2 === 0 ? op.Mul(half, half) : op.Mul(op.Mul(half, half), base);
}

/** The base may be an integer, and the exponent may have another type. */
export const powerTypes: Adapter = {
  operators: ["Pow"],
  boundary: 12,
  down: {
    applies(node, facts) {
      const [base, exponent] = [0, 1].map((i) => facts.element(node.input(i)));
      return base !== exponent || (base !== undefined && !isFloat(base));
    },
    body(op, node) {
      const [base, exponent] = [node.input(0), node.input(1)];
      const type = op.elementOf(base);
      if (isFloat(type) && fitsIn(type, exponent, op.facts)) return op.call("Pow", [base, op.cast(exponent, type)]);
      const [power] = (op.facts.shape(exponent)?.length === 0 && constantNumbers(op.facts, exponent)) || [];
      if (!isFloat(type) && Number.isInteger(power) && power >= 1 && power < 64) return multipliedOut(op, base, power);
      // An integer power wraps around where a float one grows.
      if (!isFloat(type) && (bitsOf(type) > 32 || !isFloat(op.elementOf(exponent)))) tooNew(op, `this Pow of ${type}`);
      const isNarrow = isFloat(type) && [base, exponent].every((input) => fitsIn("float32", input, op.facts));
      const wide = isNarrow ? "float32" : "float64";
      return op.cast(op.call("Pow", [op.cast(base, wide), op.cast(exponent, wide)]), type);
    },
  },
};

export function haveOneShape({ inputs }: Node, facts: Facts): boolean {
  const [first, ...others] = inputs.map((input) => input && facts.shape(input));
  return others.every(
    (shape) =>
      first && shape?.length === first.length && shape.every((size, i) => size !== undefined && size === first[i]),
  );
}

/** The inputs broadcast. */
const variadicBroadcast: Adapter = {
  operators: ["Max", "Min", "Sum", "Mean"],
  boundary: 8,
  down: {
    applies: (node, facts) => !haveOneShape(node, facts),
    body(op, node) {
      const inputs = operandsOf(node);
      const sum = inputs.reduce((a, b) => op.Add(a, b));
      if (node.is("Sum")) return sum;
      if (node.is("Mean")) return op.Div(sum, op.scalarLike(inputs.length, inputs[0]));
      // Zero times the sum would be NaN for an infinity.
      const zeros = op.castLike(op.call("Less", [sum, sum]), inputs[0]);
      return restate(
        op,
        node,
        inputs.map((input) => op.Sub(input, zeros)),
      );
    },
  },
};

function saturationCaveat(node: Node, facts: Facts): Finding | undefined {
  const [result] = node.outputs;
  if (!result || !facts.element(result)?.endsWith("fnuz") || node.int("saturate", 1) === 0) return undefined;
  return {
    code: "saturated-infinity",
    severity: "warning",
    message:
      "a saturating cast of an infinity to an FNUZ type gives NaN before opset 24, and the largest value from it on",
    help: "clip the input first if it can be infinite",
  };
}

/** `round_mode` is new, and matters only for a type that older opsets lack. */
const castRounding: Adapter = {
  operators: ["Cast", "CastLike"],
  boundary: 24,
  up: { applies: () => false, body: unchanged, caveat: saturationCaveat },
  down: { applies: () => false, body: unchanged, caveat: saturationCaveat },
};

export const elementwiseAdapters = (): Adapter[] => [
  constantForms,
  sparseConstant,
  clipBounds,
  powerTypes,
  variadicBroadcast,
  castRounding,
  // `saturate` is new, and matters only for types that older opsets lack.
  { operators: ["Cast", "CastLike"], boundary: 19 },
];

import { refuse } from "../../../diagnostics/error.ts";
import type { Node } from "../../../graph/node.ts";
import type { Primitives } from "../../../graph/primitives.ts";
import type { Value } from "../../../graph/value.ts";
import type { Body } from "../../lowering.ts";

/** From here on, PyTorch takes Softplus to be the identity. */
const SOFTPLUS_THRESHOLD = 20;

export const thresholdedSoftplus: Body = (op, node) => {
  const x = node.input(0);
  return op.Where(op.Less(op.documentedScalar(SOFTPLUS_THRESHOLD, x), x), x, op.call("Softplus", [x]));
};

/** x (1 + c x²) for x + c x³. */
export const geluWithFactoredCubic: Body = (op, node) => {
  if (node.string("approximate") !== "tanh") refuse("attribute-range", "only the tanh form has a cubic");
  const x = node.input(0);
  const scalar = (value: number): Value => op.scalarLike(value, x);
  const cubic = op.Mul(x, op.Add(scalar(1), op.Mul(scalar(0.044715), op.Mul(x, x))));
  const tanh = op.call("Tanh", [op.Mul(scalar(Math.sqrt(2 / Math.PI)), cubic)]);
  return op.Mul(op.Mul(scalar(0.5), x), op.Add(scalar(1), tanh));
};

export const swishAsQuotient: Body = (op, node) => {
  const x = node.input(0);
  const decay = op.call("Exp", [op.Mul(op.documentedScalar(-node.float("alpha"), x), x)]);
  return op.Div(x, op.Add(op.documentedScalar(1, x), decay));
};

/** The documented bodies test for `x < 0`, and most code for `x > 0`. */
const aboveZero =
  (otherwise: (op: Primitives, x: Value, node: Node) => Value): Body =>
  (op, node) => {
    const x = node.input(0);
    return op.Where(op.Less(op.documentedScalar(0, x), x), x, otherwise(op, x, node));
  };

export const leakyReluAboveZero = aboveZero((op, x, node) => op.Mul(op.documentedScalar(node.float("alpha"), x), x));

export const pReluAboveZero = aboveZero((op, x, node) => op.Mul(node.input(1), x));

export const eluAboveZero = aboveZero((op, x, node) =>
  op.Mul(op.documentedScalar(node.float("alpha"), x), op.Sub(op.call("Exp", [x]), op.documentedScalar(1, x))),
);

export const seluOfElu: Body = (op, node) => {
  const x = node.input(0);
  return op.Mul(op.documentedScalar(node.float("gamma"), x), op.call("Elu", [x], { alpha: node.float("alpha") }));
};

function sumOf(op: Primitives, node: Node, powers: Value): Value {
  const axis = node.int("axis");
  if (node.opset < 13 && axis !== -1) refuse("attribute-range", "before opset 13 the axis is not the only one");
  return op.reduce("ReduceSum", powers, [axis]);
}

export const softmaxUnshifted: Body = (op, node) => {
  const powers = op.call("Exp", [node.input(0)]);
  return op.Div(powers, sumOf(op, node, powers));
};

export const logSoftmaxUnshifted: Body = (op, node) => {
  const x = node.input(0);
  return op.Sub(x, op.call("Log", [sumOf(op, node, op.call("Exp", [x]))]));
};

import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { choiceOf } from "./choice.ts";
import type { Definition, Example } from "./definition.ts";

export const ELEMENTWISE: Example = { inputs: [{ shape: [2, 8] }] };

export const mish: Definition = {
  opType: "Mish",
  example: ELEMENTWISE,
  documented(op, node) {
    const x = node.input(0);
    return op.Mul(x, op.call("Tanh", [op.call("Softplus", [x])]));
  },
};

export const softsign: Definition = {
  opType: "Softsign",
  example: ELEMENTWISE,
  documented(op, node) {
    const x = node.input(0);
    const one = op.documentedScalar(1, x);
    return op.Div(x, op.Add(one, op.call("Abs", [x])));
  },
};

export const softplus: Definition = {
  opType: "Softplus",
  example: ELEMENTWISE,
  documented(op, node) {
    const x = node.input(0);
    return op.call("Log", [op.Add(op.call("Exp", [x]), op.documentedScalar(1, x))]);
  },
  corrected: {
    reason: "overflows for large inputs and rounds the negative tail to 0",
    body(op, node) {
      const x = node.input(0);
      const one = op.scalarLike(1, x);
      const tail = op.call("Exp", [op.call("Neg", [op.call("Abs", [x])])]);
      const sum = op.Add(tail, one);
      // The first-order term of what rounding 1 + tail took from the logarithm.
      const remainder = op.Div(op.Sub(tail, op.Sub(sum, one)), sum);
      return op.Add(op.Add(op.call("Relu", [x]), op.call("Log", [sum])), remainder);
    },
  },
};

export const swish: Definition = {
  opType: "Swish",
  example: ELEMENTWISE,
  documented(op, node) {
    const x = node.input(0);
    return op.Mul(x, op.call("Sigmoid", [op.Mul(op.documentedScalar(node.float("alpha"), x), x)]));
  },
};

export const swiGlu: Definition = {
  opType: "SwiGLU",
  example: { inputs: [{ shape: [2, 8] }, { shape: [2, 8] }] },
  documented: (op, node) => op.Mul(op.call("Swish", [node.input(0)], { alpha: node.float("alpha") }), node.input(1)),
};

const usesTanh = (node: Node): boolean => choiceOf(node, "approximate", ["none", "tanh"]) === "tanh";

function geluWith(op: Primitives, node: Node, scalar: (value: number) => Value): Value {
  const x = node.input(0);
  const root = (value: number): Value => op.call("Sqrt", [scalar(value)]);
  const cubic = (): Value => op.Add(x, op.Mul(scalar(0.044715), op.call("Pow", [x, scalar(3)])));
  const erf = usesTanh(node)
    ? op.call("Tanh", [op.Mul(root(2 / Math.PI), cubic())])
    : op.call("Erf", [op.Div(x, root(2))]);
  return op.Mul(op.Mul(scalar(0.5), x), op.Add(scalar(1), erf));
}

export const gelu: Definition = {
  opType: "Gelu",
  example: ELEMENTWISE,
  documented: (op, node) => geluWith(op, node, (value) => op.documentedScalar(value, node.input(0))),
  corrected: {
    reason: "has float32 constants in the tanh form of float64 data",
    applies: (op, node) => op.facts.element(node.input(0)) === "float64" && usesTanh(node),
    body: (op, node) => geluWith(op, node, (value) => op.scalar(value, "float64")),
  },
};

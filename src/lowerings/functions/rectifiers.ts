import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import type { Definition } from "./definition.ts";
import { ELEMENTWISE } from "./smooth-activations.ts";

type Branch = (x: Value) => Value;

/** One function below 0 and another from there on. Both are 0 at 0, so an opset without Where can add them. */
function bySign(op: Primitives, x: Value, negative: Branch, positive: Branch = (same) => same): Value {
  const zero = op.documentedScalar(0, x);
  return op.has("Where")
    ? op.Where(op.Less(x, zero), negative(x), positive(x))
    : op.Add(negative(op.Min(x, zero)), positive(op.Max(x, zero)));
}

/** Up to this factor, the rounding error of `Exp(x) - 1` stays within one step of the type at 1. */
const LARGEST_HARMLESS_FACTOR = 4;

const magnifiesRounding = (factor: number): boolean => Math.abs(factor) > LARGEST_HARMLESS_FACTOR;

const CANCELS = "cancels near 0, which a factor above 4 magnifies";

const expMinusOne = (op: Primitives, x: Value, one: Value): Value => op.Sub(op.call("Exp", [x]), one);

/** e^x - 1 as tanh(x/2) (e^x + 1), which does not cancel. */
function preciseExpMinusOne(op: Primitives, x: Value, one: Value): Value {
  const tanhOfHalf = op.call("Tanh", [op.Mul(x, op.scalarLike(0.5, x))]);
  return op.Mul(tanhOfHalf, op.Add(op.call("Exp", [x]), one));
}

export const relu: Definition = {
  opType: "Relu",
  example: ELEMENTWISE,
  documented: (op, node) => op.Max(node.input(0), op.documentedScalar(0, node.input(0))),
};

export const leakyRelu: Definition = {
  opType: "LeakyRelu",
  example: ELEMENTWISE,
  documented(op, node) {
    const alpha = op.documentedScalar(node.float("alpha"), node.input(0));
    return bySign(op, node.input(0), (x) => op.Mul(alpha, x));
  },
};

export const pRelu: Definition = {
  opType: "PRelu",
  example: { inputs: [{ shape: [2, 8] }, { shape: [8] }] },
  documented(op, node) {
    const slope = node.input(1);
    if (node.opset >= 7) return bySign(op, node.input(0), (x) => op.Mul(slope, x));
    // Before version 7, a vector holds one slope for each channel.
    const isPerChannel = op.rankOf(slope) === 1 && op.rankOf(node.input(0)) > 1;
    const axis = isPerChannel ? 1 : undefined;
    return bySign(op, node.input(0), (x) => op.call("Mul", [x, slope], { broadcast: 1, axis }));
  },
};

function eluWith(op: Primitives, node: Node, curve: typeof expMinusOne): Value {
  const alpha = op.documentedScalar(node.float("alpha"), node.input(0));
  const one = op.documentedScalar(1, node.input(0));
  return bySign(op, node.input(0), (x) => op.Mul(alpha, curve(op, x, one)));
}

export const elu: Definition = {
  opType: "Elu",
  example: ELEMENTWISE,
  documented: (op, node) => eluWith(op, node, expMinusOne),
  corrected: {
    reason: CANCELS,
    applies: (_, node) => magnifiesRounding(node.float("alpha")),
    body: (op, node) => eluWith(op, node, preciseExpMinusOne),
  },
};

function seluWith(op: Primitives, node: Node, curve: (x: Value, alpha: Value) => Value): Value {
  const alpha = op.documentedScalar(node.float("alpha"), node.input(0));
  const gamma = op.documentedScalar(node.float("gamma"), node.input(0));
  const scaled: Branch = (x) => op.Mul(gamma, x);
  return bySign(op, node.input(0), (x) => scaled(curve(x, alpha)), scaled);
}

export const selu: Definition = {
  opType: "Selu",
  example: ELEMENTWISE,
  documented: (op, node) => seluWith(op, node, (x, alpha) => op.Sub(op.Mul(alpha, op.call("Exp", [x])), alpha)),
  corrected: {
    reason: CANCELS,
    applies: (_, node) => magnifiesRounding(node.float("alpha") * node.float("gamma")),
    body: (op, node) => seluWith(op, node, (x, alpha) => op.Mul(alpha, preciseExpMinusOne(op, x, op.scalarLike(1, x)))),
  },
};

export const celu: Definition = {
  opType: "Celu",
  example: ELEMENTWISE,
  documented(op, node) {
    const alpha =
      node.opset >= 28
        ? op.documentedScalar(node.float("alpha"), node.input(0))
        : op.vector([node.float("alpha")], "float32");
    return op.Mul(alpha, op.call("Elu", [op.Div(node.input(0), alpha)], { alpha: 1 }));
  },
  corrected: {
    reason:
      "is wrong for a negative alpha, overflows for an alpha below 1, and before version 28 turns a scalar into a vector",
    applies: (op, node) => node.float("alpha") < 1 || (node.opset < 28 && !op.facts.shape(node.input(0))?.length),
    body(op, node) {
      const x = node.input(0);
      const [zero, one, alpha] = [0, 1, node.float("alpha")].map((value) =>
        node.opset >= 28 ? op.scalarLike(value, x) : op.scalar(value, "float32"),
      );
      const curve = magnifiesRounding(node.float("alpha")) ? preciseExpMinusOne : expMinusOne;
      return op.Add(op.Max(x, zero), op.Min(op.Mul(alpha, curve(op, op.Div(x, alpha), one)), zero));
    },
  },
};

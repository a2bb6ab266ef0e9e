import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { integerRange, isFloat, isInteger, isUnsigned } from "../../tensor/element-type.ts";
import { scalarOf } from "../../tensor/tensor.ts";
import type { Body } from "../lowering.ts";
import { type Lowering, lowering, onTypes } from "../lowering.ts";
import { tooNew } from "../versions/adapter.ts";

const isBelow = (op: Primitives, x: Value, bound: number): Value => op.Less(x, op.scalarLike(bound, x));

const isAbove = (op: Primitives, x: Value, bound: number): Value => op.call("Greater", [x, op.scalarLike(bound, x)]);

const isNotANumber: Body = (op, node) =>
  op.call("Not", [op.call("Or", [isBelow(op, node.input(0), 1), isAbove(op, node.input(0), 0)])]);

const isInf: Body = (op, node) => {
  const x = node.input(0);
  const largest = op.elementOf(x) === "float64" ? Number.MAX_VALUE : 2 ** 128 - 2 ** 104;
  const detected = (name: string): number => (node.int(name) === 0 ? Infinity : largest);
  return op.call("Or", [isAbove(op, x, detected("detect_positive")), isBelow(op, x, -detected("detect_negative"))]);
};

const sign: Body = (op, node) => {
  const type = op.elementOf(node.input(0));
  const x = isInteger(type) ? op.cast(node.input(0), "float32") : node.input(0);
  const signs = op.Sub(op.castLike(isAbove(op, x, 0), x), op.castLike(isBelow(op, x, 0), x));
  // The second term is zero, or NaN for NaN.
  return isInteger(type) ? op.cast(signs, type) : op.Add(signs, op.Mul(op.call("Tanh", [x]), op.scalarLike(0, x)));
};

/** Halves go to the even neighbour. */
function rounded(op: Primitives, x: Value): Value {
  const floor = op.call("Floor", [x]);
  const [rest, half] = [op.Sub(x, floor), op.Mul(floor, op.scalarLike(0.5, x))];
  const isOdd = op.Less(op.call("Floor", [half]), half);
  const isTieOfOdd = op.call("And", [op.call("Not", [isBelow(op, rest, 0.5)]), isOdd]);
  return op.Add(floor, op.castLike(op.call("Or", [isAbove(op, rest, 0.5), isTieOfOdd]), x));
}

const mod: Body = (op, node) => {
  const [a, b] = [node.input(0), node.input(1)];
  const type = op.elementOf(a);
  if (!isInteger(type)) tooNew(op, "Mod of floats");
  const remainder = op.Sub(a, op.Mul(op.Div(a, b), b));
  if (node.int("fmod") !== 0 || isUnsigned(type)) return remainder;
  // The product of two 64-bit integers is within the range of float32.
  const signsDiffer = isBelow(op, op.Mul(op.cast(remainder, "float32"), op.cast(b, "float32")), 0);
  return op.Add(remainder, op.Mul(op.cast(signsDiffer, type), b));
};

const bitwiseNot: Body = (op, node) => {
  const type = op.elementOf(node.input(0));
  return op.Sub(op.constant(scalarOf(type, isUnsigned(type) ? integerRange(type)[1] : -1)), node.input(0));
};

const negated = (op: Primitives, x: Value): Value => op.Mul(x, op.scalarLike(-1, x));

export function basicLowerings(): Lowering[] {
  const floats = { when: onTypes("floats", isFloat) };
  return [
    lowering("Abs", "as Max", (op, node) => op.Max(node.input(0), op.call("Neg", [node.input(0)])), floats),
    lowering("BitwiseNot", "as a difference", bitwiseNot),
    lowering("IsInf", "as comparisons", isInf, {
      when: onTypes("float32 and float64", (type) => type === "float32" || type === "float64"),
    }),
    lowering("IsNaN", "as comparisons", isNotANumber),
    lowering("Mod", "as what a division leaves", mod),
    lowering("Neg", "as Mul", (op, node) => negated(op, node.input(0))),
    lowering("Reciprocal", "as Div", (op, node) => op.Div(op.scalarLike(1, node.input(0)), node.input(0))),
    lowering("Round", "as Floor and comparisons", (op, node) => rounded(op, node.input(0))),
    lowering("Sign", "as comparisons", sign),
    lowering("Sum", "as Add", (op, node) => node.inputs.map((_, i) => node.input(i)).reduce((a, b) => op.Add(a, b))),
  ];
}

import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { integerRange, isFloat, isInteger, isUnsigned } from "../../tensor/element-type.ts";
import { scalarOf, tensorOf } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import type { Body } from "../lowering.ts";
import { type Lowering, lowering, onTypes } from "../lowering.ts";
import { fixedSize, range, repeated } from "../shapes.ts";
import { tooNew, unknownSize } from "../versions/adapter.ts";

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

const constantOfShape: Body = (op, node) => {
  const value = node.get("tensor", "value")?.read() ?? scalarOf("float32", 0);
  return op.call("Expand", [op.constant({ ...value, shape: [] }), node.input(0)]);
};

/** Broadcasts against ones of the wanted shape. */
const expand: Body = (op, node) => {
  const [data, shape] = [node.input(0), node.input(1)];
  const rank = fixedSize(op.facts, shape, 0) ?? unknownSize(op, "Expand");
  if (rank === 0) return data;
  const ones = op.call("Tile", [op.constant(tensorOf("float32", repeated(1, rank), [1])), shape]);
  return op.Mul(data, op.castLike(ones, data));
};

/** The longest axis of a Where whose positions are stored. */
const MAX_STORED_POSITIONS = 2 ** 16;

/** Picks by index from both inputs laid end to end. Arithmetic would let a NaN of the other input through. */
const where: Body = (op, node) => {
  const choices = [node.input(2), node.input(1)];
  let start = 0;
  const [whenFalse, whenTrue] = choices.map((choice) => {
    const shape = op.facts.shape(choice);
    if (!isStatic(shape) || shape.some((size) => size > MAX_STORED_POSITIONS)) return unknownSize(op, "Where");
    let [places, stride] = [op.scalar(start, "int64"), 1];
    for (const [following, size] of shape.toReversed().entries()) {
      const offsets = range(size).map((i) => i * stride);
      places = op.Add(places, op.constant(tensorOf("int64", [size, ...repeated(1, following)], offsets)));
      stride *= size;
    }
    start += stride;
    return places;
  });
  const picks = op.Add(whenFalse, op.Mul(op.cast(node.input(0), "int64"), op.Sub(whenTrue, whenFalse)));
  const flattened = choices.map((choice) => op.Reshape(choice, [-1]));
  return op.call("Gather", [op.Concat(flattened, 0), picks]);
};

const negated = (op: Primitives, x: Value): Value => op.Mul(x, op.scalarLike(-1, x));

export function basicLowerings(): Lowering[] {
  const floats = { when: onTypes("floats", isFloat) };
  return [
    lowering("Abs", "as Max", (op, node) => op.Max(node.input(0), op.call("Neg", [node.input(0)])), floats),
    lowering("BitwiseNot", "as a difference", bitwiseNot),
    lowering("ConstantOfShape", "as Expand", constantOfShape),
    lowering("Expand", "as a product with ones", expand),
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
    lowering("Where", "as a Gather from both inputs", where, { penalty: 20 }),
  ];
}

import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isBigInteger, isHalf, isInteger } from "../../tensor/element-type.ts";
import type { Definition, Example } from "./definition.ts";
import { inWorkingType } from "./precision.ts";

const REDUCTION: Example = {
  inputs: [{ shape: [2, 3, 8] }, { shape: [1], element: "int64", contents: [1] }],
  settings: { axes: [1] },
};

/** Another reduction over the node's axes. */
function reduceAlike(op: Primitives, node: Node, opType: string, data: Value, keepdims = node.int("keepdims")): Value {
  const given = node.inputs[1];
  const isEmpty = given !== undefined && op.facts.shape(given)?.[0] === 0;
  const axes = given && !isEmpty ? given : (node.ints("axes") ?? []);
  const skipsWithoutAxes = node.int("noop_with_empty_axes", 0) !== 0;
  const known = op.known(axes);
  if (known?.length === 0) return skipsWithoutAxes ? data : op.reduce(opType, data, undefined, keepdims !== 0);
  if (known || !skipsWithoutAxes) return op.reduce(opType, data, axes, keepdims !== 0);
  return op.call(opType, [data, given], { keepdims, noop_with_empty_axes: 1 });
}

const sum = (op: Primitives, node: Node, data: Value): Value => reduceAlike(op, node, "ReduceSum", data);

const sumOfSquares = (op: Primitives, node: Node, data: Value): Value => sum(op, node, op.Mul(data, data));

const logOfSum = (op: Primitives, node: Node, data: Value): Value => op.call("Log", [sum(op, node, data)]);

/** Before opset 6, Abs and Mul take floats only. */
function withArithmetic(op: Primitives, data: Value, compute: (data: Value) => Value): Value {
  const type = op.facts.element(data);
  if (!type || op.accepts("Mul", type)) return compute(data);
  if (isBigInteger(type)) refuse("operator-too-new", `this needs ${type} arithmetic, which opset ${op.opset} lacks`);
  return inWorkingType(op, data, compute);
}

export const reduceL1: Definition = {
  opType: "ReduceL1",
  example: REDUCTION,
  documented: (op, node) => withArithmetic(op, node.input(0), (data) => sum(op, node, op.call("Abs", [data]))),
};

export const reduceSumSquare: Definition = {
  opType: "ReduceSumSquare",
  example: REDUCTION,
  documented: (op, node) => withArithmetic(op, node.input(0), (data) => sumOfSquares(op, node, data)),
};

export const reduceL2: Definition = {
  opType: "ReduceL2",
  example: REDUCTION,
  documented(op, node) {
    const data = node.input(0);
    return op.castLike(op.call("Sqrt", [op.cast(sumOfSquares(op, node, data), "float32")]), data);
  },
  corrected: {
    reason: "takes the root of every type in float32, and overflows in the squares of float16 and integers",
    applies: (op, node) => op.facts.element(node.input(0)) !== "float32",
    body: (op, node) => inWorkingType(op, node.input(0), (wide) => op.call("Sqrt", [sumOfSquares(op, node, wide)])),
  },
};

export const reduceLogSum: Definition = {
  opType: "ReduceLogSum",
  example: REDUCTION,
  documented: (op, node) => logOfSum(op, node, node.input(0)),
  corrected: {
    reason: "is invalid for integers, and overflows in a float16 sum",
    applies(op, node) {
      const type = op.facts.element(node.input(0));
      return type !== undefined && (isHalf(type) || isInteger(type));
    },
    body: (op, node) => inWorkingType(op, node.input(0), (wide) => logOfSum(op, node, wide)),
  },
};

const LARGEST_FLOAT32 = 3.4028234663852886e38;

function shiftedLogSumExp(op: Primitives, node: Node, x: Value): Value {
  const largest = op.elementOf(x) === "float64" ? Number.MAX_VALUE : LARGEST_FLOAT32;
  const peak = reduceAlike(op, node, "ReduceMax", x, 1);
  // An infinite shift would turn the infinities of the data into NaN.
  const shift = op.Max(op.Min(peak, op.scalarLike(largest, x)), op.scalarLike(-largest, x));
  const logarithm = logOfSum(op, node, op.call("Exp", [op.withReduced("Sub", x, shift)]));
  return op.Add(logarithm, node.int("keepdims") ? shift : reduceAlike(op, node, "ReduceMax", shift));
}

export const reduceLogSumExp: Definition = {
  opType: "ReduceLogSumExp",
  example: REDUCTION,
  documented(op, node) {
    const data = node.input(0);
    return op.castLike(logOfSum(op, node, op.call("Exp", [op.cast(data, "float64")])), data);
  },
  corrected: {
    reason: "overflows from 710 on, and underflows to -Inf",
    body: (op, node) => inWorkingType(op, node.input(0), (wide) => shiftedLogSumExp(op, node, wide)),
  },
};

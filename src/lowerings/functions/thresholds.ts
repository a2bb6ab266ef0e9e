import type { Node, Ports } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { type ElementType, isBigInteger, isFloat } from "../../tensor/element-type.ts";
import type { Definition } from "./definition.ts";
import { holdsExactly, inWorkingType } from "./precision.ts";
import { ELEMENTWISE } from "./smooth-activations.ts";

type Scalar = (value: number) => Value;

function hardSigmoidOf(op: Primitives, x: Value, alpha: number, beta: number, scalar: Scalar): Value {
  const line = op.Add(op.Mul(x, scalar(alpha)), scalar(beta));
  return op.Max(op.Min(line, scalar(1)), scalar(0));
}

export const hardSigmoid: Definition = {
  opType: "HardSigmoid",
  example: ELEMENTWISE,
  documented(op, node) {
    const x = node.input(0);
    return hardSigmoidOf(op, x, node.float("alpha"), node.float("beta"), (value) => op.documentedScalar(value, x));
  },
};

export const hardSwish: Definition = {
  opType: "HardSwish",
  example: ELEMENTWISE,
  documented: (op, node) => op.Mul(node.input(0), op.call("HardSigmoid", [node.input(0)], { alpha: 1 / 6, beta: 0.5 })),
  corrected: {
    reason: "has 1/6 as a float32 for float64 data",
    applies: (op, node) => op.facts.element(node.input(0)) === "float64",
    body(op, node) {
      const gate = hardSigmoidOf(op, node.input(0), 1 / 6, 0.5, (value) => op.scalar(value, "float64"));
      return op.Mul(node.input(0), gate);
    },
  },
};

/** Whether the input's type is known to change one of the numbers. */
function rounds(op: Primitives, node: Node, numbers: readonly number[]): boolean {
  const type = op.facts.element(node.input(0));
  return type !== undefined && !numbers.every((value) => holdsExactly(type, value));
}

export const thresholdedRelu: Definition = {
  opType: "ThresholdedRelu",
  example: ELEMENTWISE,
  documented(op, node) {
    const x = node.input(0);
    return op.Where(op.Less(op.documentedScalar(node.float("alpha"), x), x), x, op.documentedScalar(0, x));
  },
  corrected: {
    reason: "rounds the threshold to a 16-bit type",
    applies: (op, node) => rounds(op, node, [node.float("alpha")]),
    body(op, node) {
      const x = node.input(0);
      const isAbove = op.Less(op.scalar(node.float("alpha"), "float32"), op.cast(x, "float32"));
      return op.Where(isAbove, x, op.scalarLike(0, x));
    },
  },
};

/** Whether ONNX Runtime lacks Where for the input's type. */
function lacksWhere(op: Primitives, node: Node): boolean {
  const selectable: readonly ElementType[] = ["uint8", "int32", "int64"];
  const type = op.facts.element(node.input(0));
  return type !== undefined && !isFloat(type) && !selectable.includes(type);
}

function shrinkOf(op: Primitives, node: Node, x: Value, scalar: Scalar): Value {
  const [lambd, bias, zero] = [node.float("lambd"), node.float("bias"), 0].map(scalar);
  const isBelow = op.Less(x, op.call("Neg", [lambd]));
  return op.Where(isBelow, op.Add(x, bias), op.Where(op.Less(lambd, x), op.Sub(x, bias), zero));
}

/** float64 cannot hold 64-bit integers, so it only decides by how much each one moves. */
function shrinkBigIntegers(op: Primitives, node: Node): Value {
  const x = node.input(0);
  const type = op.elementOf(x);
  const wide = op.cast(x, "float64");
  const isBeyond = (limit: number, side: "Less" | "Greater"): Value =>
    op.binary(side, wide, op.scalar(limit, "float64"));
  const moved = (shift: number): Value => {
    // The sum is truncated towards 0.
    const whole = op.Where(
      isBeyond(-shift, "Less"),
      op.scalar(Math.ceil(shift), "int64"),
      op.scalar(Math.floor(shift), "int64"),
    );
    return op.Add(op.cast(x, "int64"), whole);
  };
  const [lambd, bias] = [node.float("lambd"), node.float("bias")];
  const fromAbove = op.Where(isBeyond(lambd, "Greater"), moved(-bias), op.scalar(0, "int64"));
  return op.cast(op.Where(isBeyond(-lambd, "Less"), moved(bias), fromAbove), type);
}

export const shrink: Definition = {
  opType: "Shrink",
  example: { ...ELEMENTWISE, settings: { lambd: 1.5, bias: 0.5 } },
  documented: (op, node) => shrinkOf(op, node, node.input(0), (value) => op.documentedScalar(value, node.input(0))),
  corrected: {
    reason: "rounds lambd and bias to the data's type, negates unsigned types, and needs Where on narrow integers",
    applies: (op, node) =>
      lacksWhere(op, node) ||
      op.facts.element(node.input(0)) === "uint8" ||
      rounds(op, node, [node.float("lambd"), node.float("bias")]),
    body: (op, node) =>
      isBigInteger(op.elementOf(node.input(0)))
        ? shrinkBigIntegers(op, node)
        : inWorkingType(op, node.input(0), (x) => shrinkOf(op, node, x, (value) => op.scalarLike(value, x))),
  },
};

/** Attributes before version 11, inputs from there on. */
function boundsOf(op: Primitives, node: Node): Ports {
  if (!node.signature?.attributes.has("min")) return node.inputs.slice(1);
  return ["min", "max"].map((name) => {
    return node.attribute(name) && op.scalarLike(node.float(name), node.input(0));
  });
}

export function clipByExtremes(op: Primitives, node: Node): Value {
  const [low, high] = boundsOf(op, node);
  const raised = low ? op.Max(node.input(0), low) : node.input(0);
  return high ? op.Min(raised, high) : raised;
}

export const clip: Definition = {
  opType: "Clip",
  example: { inputs: [{ shape: [2, 8] }, { shape: [] }, { shape: [] }], settings: { min: 0, max: 6 } },
  documented(op, node) {
    if (!op.has("Where")) return clipByExtremes(op, node);
    const x = node.input(0);
    const [low, high] = boundsOf(op, node);
    const raised = low ? op.Where(op.Less(x, low), low, x) : x;
    return high ? op.Where(op.Less(high, raised), high, raised) : raised;
  },
  corrected: {
    reason: "needs Where on a type for which the opset or ONNX Runtime lacks it",
    applies: (op, node) =>
      lacksWhere(op, node) || (op.facts.element(node.input(0)) === "bfloat16" && !op.accepts("Where", "bfloat16", 1)),
    body: clipByExtremes,
  },
};

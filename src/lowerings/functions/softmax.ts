import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import { overTrailingAxes } from "../reshape.ts";
import type { Definition } from "./definition.ts";
import { inWorkingType } from "./precision.ts";

const LARGEST_FLOAT16 = 65504;

/** Before version 13, all axes from `axis` on form one distribution. */
const spansTrailingAxes = (node: Node): boolean => node.opset < 13;

function sumMayOverflow(op: Primitives, node: Node): boolean {
  if (op.facts.element(node.input(0)) !== "float16") return false;
  const dims = op.facts
    .shape(node.input(0))
    ?.slice(node.int("axis"))
    .slice(0, spansTrailingAxes(node) ? undefined : 1);
  return !isStatic(dims) || sizeOf(dims) > LARGEST_FLOAT16;
}

type Finish = (op: Primitives, parts: { shifted: Value; powers: Value; total: Value }) => Value;

function softmaxFamily(opType: string, finish: Finish): Definition {
  const body = (op: Primitives, node: Node, data: Value): Value => {
    const over = (x: Value, axes: readonly number[]): Value => {
      const shifted = op.withReduced("Sub", x, op.reduce("ReduceMax", x, axes));
      const powers = op.call("Exp", [shifted]);
      return finish(op, { shifted, powers, total: op.reduce("ReduceSum", powers, axes) });
    };
    const axis = node.int("axis");
    return spansTrailingAxes(node) ? overTrailingAxes(op, data, axis, over) : over(data, [axis]);
  };
  return {
    opType,
    example: { inputs: [{ shape: [2, 8] }] },
    documented: (op, node) => body(op, node, node.input(0)),
    corrected: {
      reason: "overflows in the float16 sum of more than 65,504 values",
      applies: sumMayOverflow,
      body: (op, node) => inWorkingType(op, node.input(0), (wide) => body(op, node, wide)),
    },
  };
}

export const softmax = softmaxFamily("Softmax", (op, { powers, total }) => op.withReduced("Div", powers, total));

export const logSoftmax = softmaxFamily("LogSoftmax", (op, { shifted, total }) =>
  op.withReduced("Sub", shifted, op.call("Log", [total])),
);

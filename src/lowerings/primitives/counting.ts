import { refuse } from "../../diagnostics/error.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { tensorOf } from "../../tensor/tensor.ts";
import { staticCount } from "../functions/range.ts";
import { floatOfSize, joined, sizeOfAxes } from "../functions/sizes.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { fixedSize, range } from "../shapes.ts";
import { unknownSize } from "../versions/adapter.ts";
import { plus, widened, zerosLike } from "./operands.ts";

/** Sums a 1 for each element of one line along the axis. The line is a sum, which exists even if the data is empty. */
function countedSize(op: Primitives, data: Value, axis: number): Value {
  const others = range(op.rankOf(data)).filter((other) => other !== axis);
  const edge =
    others.length === 0
      ? data
      : op.Slice(
          data,
          others.map(() => 0),
          others.map(() => 1),
          others,
        );
  const numbers = op.cast(edge, "float32");
  const line = others.length === 0 ? numbers : op.reduce("ReduceSum", numbers, others, false);
  return op.reduce("ReduceSum", plus(op, zerosLike(op, line, "int64"), 1), [0]);
}

const shape: Body = (op, node) => {
  const data = node.input(0);
  const axes = range(op.rankOf(data)).slice(node.int("start"), node.get("int", "end"));
  return op.ints(
    joined(
      op,
      axes.map((axis) => fixedSize(op.facts, data, axis) ?? countedSize(op, data, axis)),
    ),
  );
};

const LONGEST_RANGE = 2 ** 30;

/** A long count is the sum of a column and a row, each as long as its root. */
const rangeByTable: Body = (op, node) => {
  const [start, delta] = [0, 2].map((i) => widened(op, node.input(i)));
  const count = staticCount(op, node, op.elementOf(start)) ?? unknownSize("Range");
  if (count > LONGEST_RANGE) refuse("conversion-limit", `it counts more than ${LONGEST_RANGE} numbers`);
  const width = Math.ceil(Math.sqrt(count));
  const column = op.constant(
    tensorOf(
      "int64",
      [width, 1],
      range(width).map((i) => i * width),
    ),
  );
  const steps = op.Slice(op.Reshape(op.Add(column, op.ints(range(width))), [-1]), [0], [count], [0]);
  return op.castLike(op.Add(start, op.Mul(op.castLike(steps, delta), delta)), node.input(0));
};

/** Operators whose results come from sizes and positions alone. */
export const countingLowerings = (): Lowering[] => [
  lowering("Shape", "as sums of ones", shape, {
    when: { text: "anything but strings", holds: (node, facts) => facts.element(node.input(0)) !== "string" },
    remedies: ["target-lacks-operator"],
    penalty: 20,
  }),
  lowering("Size", "as the product of the sizes", (op, node) =>
    floatOfSize(op, sizeOfAxes(op, node.input(0), 0), "int64"),
  ),
  lowering("Range", "as a column plus a row", rangeByTable),
];

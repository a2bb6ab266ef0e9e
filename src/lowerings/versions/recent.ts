import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import { bitsOf, type ElementType, isInteger, isUnsigned } from "../../tensor/element-type.ts";
import { hasWindow } from "../functions/attention.ts";
import { constantNumbers } from "../shapes.ts";
import { type Adapter, restate } from "./adapter.ts";

// The steps to Attention-25 and to opset 28.

/** Sliding windows are new, and inputs of rank 4 may no longer state their head counts. */
const attentionWindows: Adapter = {
  operators: ["Attention"],
  boundary: 25,
  up: {
    applies: (node, facts) =>
      facts.shape(node.input(0))?.length === 4 && node.attributes.some(({ name }) => name.endsWith("_num_heads")),
    body: (op, node) => restate(op, node, node.inputs, { q_num_heads: undefined, kv_num_heads: undefined }),
  },
  down: { applies: hasWindow, body: "expand" },
};

/** `mode` is new. */
const spaceToDepthMode: Adapter = {
  operators: ["SpaceToDepth"],
  boundary: 28,
  down: { applies: (node) => node.string("mode") !== "DCR", body: "expand" },
};

/** Floats may have `fmod = 0`, which gives the remainder the sign of the divisor. */
const flooredFloats: Adapter = {
  operators: ["Mod"],
  boundary: 28,
  down: {
    applies(node, facts) {
      const type = facts.element(node.input(0));
      return node.int("fmod") === 0 && !(type && isInteger(type));
    },
    body(op, node) {
      const divisor = node.input(1);
      const zero = op.scalar(0, op.elementOf(node.input(0)));
      const truncated = op.call("Mod", node.inputs, { fmod: 1 });
      const sign = op.call("Sign", [divisor]);
      const floored = op.Where(op.Less(op.Mul(truncated, sign), zero), op.Add(truncated, divisor), truncated);
      // A remainder of 0 takes the sign of the divisor too.
      return op.Mul(op.call("Abs", [floored]), sign);
    },
  },
};

function shiftsWithinWidth(node: Node, facts: Facts): boolean {
  const type = facts.element(node.input(1));
  const amounts = constantNumbers(facts, node.inputs[1]);
  return type !== undefined && (amounts?.every((bits) => bits >= 0 && bits < bitsOf(type)) ?? false);
}

/** Signed types are new, and a shift by the type's width or more is defined: it moves all bits out. */
const signedShifts: Adapter = {
  operators: ["BitShift"],
  boundary: 28,
  down: {
    applies: (node, facts) => !shiftsWithinWidth(node, facts) || !isUnsigned(facts.element(node.input(1)) ?? "int8"),
    body(op, node) {
      const x = node.input(0);
      const type = op.elementOf(x);
      const unsigned = `uint${bitsOf(type)}` as ElementType;
      // A negative amount becomes one that is too large, which has the same result.
      const amount = op.cast(node.input(1), unsigned);
      // The complement of a negative number fills with zeros where the number fills with ones.
      const fillsWithSign = type !== unsigned && node.string("direction") === "RIGHT";
      const fill = fillsWithSign && op.call("Neg", [op.cast(op.Less(x, op.scalar(0, type)), type)]);
      const bits = op.cast(fill ? op.call("BitwiseXor", [x, fill]) : x, unsigned);
      const shifted = op.call("BitShift", [bits, amount], { direction: node.string("direction") });
      const kept = shiftsWithinWidth(node, op.facts)
        ? shifted
        : op.Mul(shifted, op.cast(op.Less(amount, op.scalar(bitsOf(type), unsigned)), unsigned));
      return fill ? op.call("BitwiseXor", [op.cast(kept, type), fill]) : op.cast(kept, type);
    },
  },
};

export const recentAdapters = (): Adapter[] => [attentionWindows, spaceToDepthMode, flooredFloats, signedShifts];

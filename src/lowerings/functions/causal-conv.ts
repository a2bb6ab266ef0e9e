import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import type { Body } from "../lowering.ts";
import { choiceOf } from "./choice.ts";
import type { Definition } from "./definition.ts";
import { inWorkingType } from "./precision.ts";
import { combined, joined, mayBeEmpty, type Size, sizeAt } from "./sizes.ts";

/** Conv takes its number of groups as an attribute. */
function channelsOf(op: Primitives, node: Node): number {
  const sizes = [sizeAt(op, node.input(0), 1), sizeAt(op, node.input(1), 0)];
  return (
    sizes.find((size) => typeof size === "number") ??
    refuse("unknown-size", "the number of channels is unknown", "declare the weight's shape in the model's value_info")
  );
}

/** What follows the first `skipped` positions, which is `length` long. */
function tailOf(op: Primitives, data: Value, skipped: Size, length: Size): Value {
  if (typeof length !== "number") return op.Slice(data, joined(op, [skipped]), [Infinity], [2]);
  return length === 0 ? op.Slice(data, [0], [0], [2]) : op.Slice(data, [-length], [Infinity], [2]);
}

/** A spare step at the end, which is cut off again, keeps the result of the Conv from being empty. */
const convolution =
  (hasSpareStep: boolean): Body =>
  (op, node) => {
    const [input, weight, bias, past] = [node.input(0), node.input(1), node.inputs[2], node.inputs[3]];
    const channels = channelsOf(op, node);
    const stateLength = combined(op, sizeAt(op, weight, 2), "Sub", 1);
    const zeros = (): Value =>
      op.filled(
        joined(op, [sizeAt(op, input, 0), channels, stateLength]),
        0,
        op.facts.element(input) ?? op.elementOf(weight),
      );
    const padded = stateLength === 0 ? input : op.Concat([past ?? zeros(), input], 2);
    const all = op.call("Conv", [padded, weight, bias], { group: channels, pads: hasSpareStep ? [0, 1] : undefined });
    const convolved = hasSpareStep ? op.Slice(all, [0], [-1], [2]) : all;
    const output =
      choiceOf(node, "activation", ["none", "silu", "swish"]) === "none"
        ? convolved
        : inWorkingType(op, convolved, (wide) => op.Mul(wide, op.call("Sigmoid", [wide])));
    return [output, tailOf(op, padded, sizeAt(op, input, 2), stateLength)];
  };

export const causalConvWithState: Definition = {
  opType: "CausalConvWithState",
  example: { inputs: [{ shape: [2, 4, 8] }, { shape: [4, 1, 3] }, { shape: [4] }, { shape: [2, 4, 2] }] },
  documented: convolution(false),
  corrected: {
    reason: "fails on a sequence of length 0, which Conv refuses",
    applies: (op, node) => mayBeEmpty(op, node.input(0), 2),
    body: convolution(true),
  },
};

import { refuse } from "../../diagnostics/error.ts";
import { isBigInteger, isInteger } from "../../tensor/element-type.ts";
import { numbersOf } from "../../tensor/tensor.ts";
import { range } from "../functions/range.ts";
import { type Body, type Lowering, lowering, onTypes } from "../lowering.ts";

/** Before opset 9 a Constant holds floats only. */
const castConstant: Body = (op, node) => {
  const tensor = node.require("tensor", "value").read();
  if (!isBigInteger(tensor.type) || numbersOf(tensor).every(Number.isSafeInteger)) return op.constant(tensor);
  return refuse("type-too-new", "a Constant with integers past 2^53 needs opset 9", "stay at opset 9 or later");
};

/** Ways to compute an operator for the types that its older versions lack. */
export function typeLowerings(): Lowering[] {
  return [
    lowering("Constant", "as a Cast of floats", castConstant, {
      opset: 8,
      since: 1,
      remedies: ["type-too-new"],
      when: onTypes("integers and booleans", (type) => isInteger(type) || type === "bool"),
    }),
    lowering("Range", "counted with NonZero", range.corrected?.body as Body, { opset: 10, since: 11, penalty: 20 }),
  ];
}

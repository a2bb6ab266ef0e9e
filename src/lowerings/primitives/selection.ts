import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import { isFloat, isInteger } from "../../tensor/element-type.ts";
import { type Lowering, lowering, onTypes } from "../lowering.ts";
import { constantNumbers } from "../shapes.ts";
import { type Formula, formula, widened } from "./operands.ts";

// A product with 0 does not hide an infinity or NaN, so Where is plain arithmetic only on values that are finite.

const hasFiniteChoices = ({ inputs }: Node, facts: Facts): boolean =>
  inputs.slice(1).every((choice) => constantNumbers(facts, choice)?.every(Number.isFinite));

const byLogic: Formula = (op, condition, a, b) =>
  op.call("Or", [op.call("And", [condition, a]), op.call("And", [op.call("Not", [condition]), b])]);

/** The difference may wrap around, and the sum then wraps back. */
const byDifference: Formula = (op, condition, whenTrue, whenFalse) => {
  const [a, b] = [whenTrue, whenFalse].map((choice) => widened(op, choice));
  return op.castLike(op.Add(b, op.Mul(op.castLike(condition, a), op.Sub(a, b))), whenTrue);
};

/** Applies `keep` to each choice and a 1 where it is chosen, and combines the two. */
const byWeights =
  (keep: string, combine: string): Formula =>
  (op, condition, a, b) => {
    const weight = op.castLike(condition, a);
    return op.call(combine, [op.call(keep, [a, weight]), op.call(keep, [b, op.Sub(op.scalarLike(1, a), weight)])]);
  };

export const selectionLowerings = (): Lowering[] => [
  lowering("Where", "as And and Or", formula(byLogic), { when: onTypes("booleans", (type) => type === "bool", 1) }),
  lowering("Where", "as a multiple of the difference", formula(byDifference), {
    when: onTypes("integers", isInteger, 1),
  }),
  lowering("Where", "as a weighted sum", formula(byWeights("Mul", "Add")), {
    when: {
      text: "finite float constants",
      holds: (node, facts) => isFloat(facts.element(node.input(1)) ?? "bool") && hasFiniteChoices(node, facts),
    },
  }),
  // Anything to the power of 0 is 1, also NaN. The form is slow, and GPUs take no powers of negative numbers.
  lowering("Where", "as a product of powers", formula(byWeights("Pow", "Mul")), {
    when: onTypes("floats", isFloat, 1),
    penalty: 40,
  }),
];

import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { clipByExtremes } from "../functions/thresholds.ts";
import { type Body, type Condition, type Lowering, lowering } from "../lowering.ts";
import { constantNumbers } from "../shapes.ts";
import { type Formula, formula, mirrored, operandsOf, wideFormula } from "./operands.ts";

export type Extreme = "Max" | "Min";

export const opposite = (extreme: Extreme): Extreme => (extreme === "Max" ? "Min" : "Max");

const isNumber = (facts: Facts, value: Value): boolean =>
  facts.shape(value)?.length === 0 && constantNumbers(facts, value)?.some(Number.isNaN) === false;

/** The two inputs of a node, with a constant scalar that is not NaN last. */
function dataAndBound(node: Node, facts: Facts): Value[] | undefined {
  const operands = operandsOf(node);
  return operands.length === 2
    ? [operands, operands.toReversed()].find(([, bound]) => isNumber(facts, bound))
    : undefined;
}

const byWhere =
  (extreme: Extreme): Formula =>
  (op, ...operands) =>
    operands.reduce((first, second) => {
      const [a, b] = isNumber(op.facts, first) ? [second, first] : [first, second];
      const best = op.Where(extreme === "Max" ? op.Less(a, b) : op.Less(b, a), b, a);
      // A comparison with NaN is false, which keeps a NaN of the first operand only.
      return isFloat(op.elementOf(b)) && !isNumber(op.facts, b) ? op.Where(op.call("Equal", [b, b]), best, b) : best;
    });

const byClip =
  (extreme: Extreme): Body =>
  (op, node) => {
    const [x, bound] = dataAndBound(node, op.facts) as Value[];
    // A bound that is left out stands for the largest finite number.
    const open = isFloat(op.elementOf(x)) ? op.scalarLike(extreme === "Max" ? Infinity : -Infinity, x) : undefined;
    return op.call("Clip", extreme === "Max" ? [x, bound, open] : [x, open, bound]);
  };

function formsOf(extreme: Extreme): Lowering[] {
  const bounded: Condition = { text: "a constant scalar", holds: (node, facts) => !!dataAndBound(node, facts) };
  const byOpposite: Formula = (op, ...operands) =>
    mirrored(
      op,
      op.call(
        opposite(extreme),
        operands.map((x) => mirrored(op, x)),
      ),
    );
  return [
    lowering(
      extreme,
      "two inputs at a time",
      formula((op, ...all) => all.reduce((a, b) => op.call(extreme, [a, b]))),
      {
        when: { text: "one input, or more than two", holds: ({ inputs }) => inputs.length !== 2 },
      },
    ),
    lowering(extreme, "as Clip", byClip(extreme), { when: bounded }),
    lowering(extreme, `as ${opposite(extreme)} of the negated`, formula(byOpposite)),
    lowering(extreme, "as Where", wideFormula(byWhere(extreme))),
  ];
}

export const extremeLowerings = (): Lowering[] => [
  lowering("Max", "as Relu", (op, node) => op.call("Relu", [(dataAndBound(node, op.facts) as Value[])[0]]), {
    when: {
      text: "floats and a constant 0",
      holds(node, facts) {
        const bound = dataAndBound(node, facts)?.[1];
        return !!bound && isFloat(facts.element(bound) ?? "bool") && constantNumbers(facts, bound)?.[0] === 0;
      },
    },
  }),
  ...formsOf("Max"),
  ...formsOf("Min"),
  lowering("Clip", "as Max and Min", clipByExtremes),
];

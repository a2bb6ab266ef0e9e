import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import type { Primitives } from "../graph/primitives.ts";
import type { Value } from "../graph/value.ts";
import { applyRule, type Rule } from "../rewrite/rule.ts";
import type { Target } from "../targets/index.ts";
import { isFloat } from "../tensor/element-type.ts";

const negated = (op: Primitives, x: Value): Value => op.Mul(x, op.scalarLike(-1, x));

/** Exact spellings of float primitives that have no body, that bodies need, and that small runtimes lack. */
const SPELLINGS: Readonly<Record<string, readonly [name: string, build: Rule["build"]] | undefined>> = {
  Abs: ["write Abs as Max", (op, node) => op.call("Max", [node.input(0), negated(op, node.input(0))])],
  Neg: ["write Neg as Mul", (op, node) => negated(op, node.input(0))],
  Reciprocal: ["write Reciprocal as Div", (op, node) => op.Div(op.scalarLike(1, node.input(0)), node.input(0))],
  Sum: ["write Sum as Add", (op, node) => node.inputs.map((_, i) => node.input(i)).reduce((a, b) => op.Add(a, b))],
};

/** The rule that writes a primitive in operators that the target has, if there is one. */
export function respelling(node: Node, target: Target, facts: Facts): Rule | undefined {
  const spelling = node.signature && SPELLINGS[node.opType];
  const element = spelling && node.inputs[0] && facts.element(node.inputs[0]);
  if (!element || !isFloat(element) || node.opset < 7 || node.inputs.includes(undefined)) return undefined;
  const rule = { name: spelling[0], opset: node.opset, build: spelling[1] };
  return applyRule(rule, node, facts).nodes.every((inner) => target.runs(inner, facts)) ? rule : undefined;
}

import { unlessRefused } from "../diagnostics/error.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import type { Primitives } from "../graph/primitives.ts";
import type { Value } from "../graph/value.ts";
import { decompositions } from "../lowerings/primitives/index.ts";
import { applyRule, type Rule } from "../rewrite/rule.ts";
import type { Target } from "../targets/index.ts";
import { isFloat, isWorkingFloat } from "../tensor/element-type.ts";

const negated = (op: Primitives, x: Value): Value => op.Mul(x, op.scalarLike(-1, x));

/** Exact spellings of float primitives that have no body, that bodies need, and that small runtimes lack. */
const SPELLINGS: Readonly<Record<string, readonly [name: string, build: Rule["build"]] | undefined>> = {
  Abs: ["write Abs as Max", (op, node) => op.call("Max", [node.input(0), negated(op, node.input(0))])],
  Neg: ["write Neg as Mul", (op, node) => negated(op, node.input(0))],
  Reciprocal: ["write Reciprocal as Div", (op, node) => op.Div(op.scalarLike(1, node.input(0)), node.input(0))],
  Sum: ["write Sum as Add", (op, node) => node.inputs.map((_, i) => node.input(i)).reduce((a, b) => op.Add(a, b))],
};

/** Of the operators that a lower opset gets in older ones, those whose newer versions mean the same to that form. */
const DECOMPOSED = ["CumSum", "Einsum", "GatherND", "GridSample", "IsNaN", "Round", "Sign", "TensorScatter", "Trilu"];

/** These only move their data, so their forms take any type. */
const MOVING = ["GatherND", "Trilu"];

function ruleFor({ opType, opset }: Node): Rule | undefined {
  const spelling = SPELLINGS[opType];
  if (spelling) return { name: spelling[0], opset, build: spelling[1] };
  if (!DECOMPOSED.includes(opType)) return undefined;
  const build = decompositions().find(({ operators }) => operators.includes(opType))?.down?.body;
  return typeof build === "function" ? { name: `write ${opType} in simpler operators`, opset, build } : undefined;
}

/** The rule that writes a primitive in operators that the target has, if there is one. */
export function respelling(node: Node, target: Target, facts: Facts): Rule | undefined {
  const rule = node.signature && ruleFor(node);
  const element = rule && node.inputs[0] && facts.element(node.inputs[0]);
  if (!element || node.opset < 7 || node.inputs.includes(undefined)) return undefined;
  const takesType = node.opType in SPELLINGS ? isFloat(element) : isWorkingFloat(element) && element !== "bfloat16";
  if (!takesType && !MOVING.includes(node.opType)) return undefined;
  const isWelcome = (inner: Node): boolean =>
    target.runs(inner, facts) || respelling(inner, target, facts) !== undefined;
  return unlessRefused(() => applyRule(rule, node, facts))?.nodes.every(isWelcome) ? rule : undefined;
}

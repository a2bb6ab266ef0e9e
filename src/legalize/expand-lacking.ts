import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import type { Rule } from "../rewrite/rule.ts";
import type { Named } from "../rewrite/selection.ts";
import { FUNCTION_OPERATORS } from "../schema/signature.ts";
import { forEachReachedNode } from "../targets/calls.ts";
import type { Target } from "../targets/index.ts";
import { Memo } from "../targets/memo.ts";
import { documentedNodes, Placement } from "../targets/placement.ts";
import { isFloat, isWorkingFloat } from "../tensor/element-type.ts";
import { numbersOf, type Tensor } from "../tensor/tensor.ts";
import { expandWhere } from "./expand-where.ts";
import { respelling } from "./respell.ts";

/** Decides which nodes to replace for a target. */
class Lacks {
  private readonly placement: Placement;
  private readonly facts: Facts;
  private readonly kept: Named;
  private readonly gains: Memo<boolean>;
  private readonly respellings: Memo<Rule | undefined>;

  constructor(target: Target, facts: Facts, kept: Named) {
    this.placement = new Placement(target, facts);
    this.facts = facts;
    this.kept = kept;
    this.gains = new Memo(facts);
    this.respellings = new Memo(facts);
  }

  needsExpanding(node: Node): boolean {
    const { signature, opType } = node.operator;
    if (!signature || this.kept.operators.has(opType)) return false;
    if (!FUNCTION_OPERATORS.includes(opType)) return this.respellingOf(node) !== undefined;
    const { target } = this.placement;
    const remarks = this.placement.remarksOn(node);
    if (remarks.some(({ outcome }) => outcome === "fails")) return true;
    if (!remarks.some(({ outcome }) => outcome === "falls-back")) return false;
    // What the provider would inline is expanded too, to get at the operators inside.
    return !target.fallback?.runs(node, this.facts) || this.leavesTheCpu(node);
  }

  /** For a primitive that the target cannot run at all. */
  respellingOf(node: Node): Rule | undefined {
    if (this.placement.remarksOn(node)[0]?.outcome !== "fails") return undefined;
    return this.respellings.get(node.operator, node, () => respelling(node, this.placement.target, this.facts));
  }

  /** Whether the body computes on the accelerator. Its integer shape arithmetic may stay on the CPU. */
  private leavesTheCpu(node: Node): boolean {
    const isWelcome = (inner: Node): boolean => {
      const element = inner.outputs[0] && this.facts.element(inner.outputs[0]);
      const isArithmetic = element !== undefined && isFloat(element) && !isCastConstant(inner, this.facts);
      return this.placement
        .remarksOn(inner)
        .every(({ outcome }) => outcome === "runs" || (outcome === "falls-back" && !isArithmetic));
    };
    return this.gains.get(node.operator, node, () => {
      const body = documentedNodes(node, this.facts);
      return body?.every((inner) => isWelcome(inner) || this.leavesTheCpu(inner)) ?? false;
    });
  }
}

/** A CastLike of a float32 scalar to a float type, as documented bodies write their constants. */
function isCastConstant(node: Node, facts: Facts): boolean {
  const [value, like] = node.inputs;
  if (!node.is("CastLike") || !value?.producer?.is("Constant") || !like) return false;
  return (
    isWorkingFloat(facts.element(like)) &&
    facts.element(value) === "float32" &&
    facts.constant(value)?.shape.length === 0
  );
}

const typedConstant = (opset: number): Rule => ({
  name: "write a constant in its user's type",
  opset,
  build: (op, node) => op.scalarLike(numbersOf(op.facts.constant(node.input(0)) as Tensor)[0], node.input(1)),
});

/** Inlines the local functions that the target cannot, and all of them if a body needs work that depends on the call. */
export function inlineFor({ model, facts, inliner }: Rewriter, target: Target, kept: Named): void {
  if (model.functions.size === 0) return;
  const lacks = new Lacks(target, facts, kept);
  let isNeeded = !target.inlinesLocalFunctions;
  const visit = (node: Node, written: Node): void => {
    isNeeded ||= node !== written && lacks.needsExpanding(node);
  };
  if (!isNeeded) forEachReachedNode(model, facts, visit, (call) => !target.runs(call, facts));
  if (isNeeded)
    inliner.inline((local) => !kept.functions.has(local) && target.rangesOf(local.name, local.domain).length === 0);
}

/** Expands the function operators that the target lacks, and those in their bodies, until none is left. */
export function expandLacking(rewriter: Rewriter, target: Target, kept: Named): void {
  const lacks = new Lacks(target, rewriter.facts, kept);
  const replace = (node: Node): Node[] | undefined => {
    const rule = isCastConstant(node, rewriter.facts) ? typedConstant(node.opset) : lacks.respellingOf(node);
    return rule ? rewriter.rewrite(node, rule) : rewriter.expand(node);
  };
  expandWhere(rewriter, (node) => lacks.needsExpanding(node), replace);
}

import type { Finding } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { definitionOf } from "../lowerings/functions/index.ts";
import { traitsOf } from "../operators/traits.ts";
import { isRetired } from "../schema/retired.ts";
import { opIdOf, type Signature } from "../schema/signature.ts";
import type { Target } from "../targets/index.ts";
import { limitText } from "../targets/limit-text.ts";
import { Placement } from "../targets/placement.ts";
import { remarkFinding } from "../targets/remark-finding.ts";
import { isFloat } from "../tensor/element-type.ts";
import type { Named } from "./names.ts";

/** What the result must satisfy besides its opset. A warning objects to a node that may stay, at a price. */
export interface Goal {
  objection(node: Node): Finding | undefined;
  /** Whether it would object to the operator on these types however the node is written. */
  lacksKernel?(node: Node): boolean;
}

/** The first goal that objects speaks for all. */
export const allOf = (goals: readonly Goal[]): Goal =>
  goals.reduce((first, second) => ({
    objection: (node) => first.objection(node) ?? second.objection(node),
    lacksKernel: (node) => Boolean(first.lacksKernel?.(node) || second.lacksKernel?.(node)),
  }));

/** What the user asked to be rid of. */
export interface Selection {
  /** `default` is the function operators but the building blocks; `all` is every version that has a body. */
  readonly scope: "none" | "default" | "all";
  /** Only valid operators of the standard may remain. `all` takes those others that have a body. */
  readonly isStandard?: boolean;
  readonly added: Named;
  readonly kept: Named;
}

function selects({ scope, isStandard, added, kept }: Selection, signature: Signature, isCustom: boolean): boolean {
  const { id, hasBody, deprecated } = signature;
  if (kept.operators.has(id)) return false;
  if (added.operators.has(id)) return true;
  if (isStandard && deprecated) return true;
  if (isCustom || isRetired(id)) return isStandard || scope === "all";
  if (scope === "none" || !definitionOf(id)) return false;
  return !traitsOf(id).buildingBlock || (scope === "all" && hasBody);
}

function notStandard({ domain, opType }: Node): Finding {
  const id = opIdOf(domain, opType);
  const help = traitsOf(id).decoding
    ? "it runs a whole decoding loop; export the encoder and the decoder alone, and write the loop in your program"
    : "give it a body with --define, or export the model without it";
  const message = `${id} is not an operator of the standard at this opset, and we know no body for it`;
  return { code: "not-standard", severity: "error", message, help };
}

export function selectionGoal(selection: Selection, model: Model): Goal {
  const objections = new Map<Signature, Finding | null>();
  const objectionTo = (signature: Signature): Finding => ({
    code: "selected-operator",
    severity: "error",
    message: `${signature.id} is to be replaced, and has no form without itself for this node`,
    help: `leave it as it is with --keep ${signature.id}`,
  });
  // Whoever defines an operator wants a plain `expand` to use that.
  const isUsers = ({ id }: Signature): boolean =>
    selection.scope !== "none" &&
    !selection.kept.operators.has(id) &&
    model.userDefinitions.some(({ signature }) => signature.id === id);
  return {
    objection(node) {
      const signature = node.knownSignature;
      if (!signature) return selection.isStandard && !model.functionOf(node) ? notStandard(node) : undefined;
      let objection = objections.get(signature);
      if (objection === undefined) {
        objection =
          isUsers(signature) || selects(selection, signature, !node.signature) ? objectionTo(signature) : null;
        objections.set(signature, objection);
      }
      return objection ?? undefined;
    },
  };
}

/** Arithmetic on shapes and constants costs nothing on the CPU: a runtime folds it or keeps it there anyway. */
function isBookkeeping({ outputs: [output] }: Node, facts: Facts): boolean {
  const element = output && facts.element(output);
  if (!output || !element) return false;
  return facts.constant(output) !== undefined || (!isFloat(element) && (facts.shape(output)?.length ?? 2) <= 1);
}

/** Objects to what a runtime refuses or gets wrong, and warns of what is risky there or goes to the CPU. */
export function targetGoal(target: Target, model: Model, facts: Facts): Goal {
  const placement = new Placement(target, facts);
  return {
    objection(node) {
      // Calls are dealt with by inlining.
      if (model.functionOf(node)) return undefined;
      const remarks = [...placement.remarksOn(node), ...placement.patternRemarksOn(node)];
      const remark =
        remarks.find(({ outcome }) => outcome === "fails") ??
        remarks.find(({ outcome, node: inner }) => outcome === "falls-back" && !isBookkeeping(inner, facts));
      if (remark) return remarkFinding(remark, node, target);
      const risk = target.riskyLimits.breachBy(node, facts);
      return risk && { code: "target-fault", severity: "warning", message: limitText(risk.limit) };
    },
    lacksKernel: (node) => !["listed", "breaks-limit"].includes(target.lookUp(node, facts).kind),
  };
}

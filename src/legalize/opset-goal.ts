import type { Code } from "../diagnostics/code.ts";
import type { Finding } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import type { Model } from "../graph/model.ts";
import type { Node, Operator } from "../graph/node.ts";
import { doubtfulTypes, isMisfit, typeGroupsOf, typeNamesOf } from "../graph/type-groups.ts";
import type { Lowering } from "../lowerings/lowering.ts";
import { nextStep, OLDEST_OPSET, type Route, routeOf } from "../lowerings/versions/route.ts";
import { isRetired } from "../schema/retired.ts";
import { type Signature, versionsOf } from "../schema/signature.ts";
import { type Content, contentOf, mayOccur } from "./content.ts";

/** How a node stands to an opset. Exactly one of the first three is set. */
export interface Standing {
  /** The same bytes mean the same at the opset, as this operator. */
  readonly operator?: Operator;
  /** The version step that it needs first. */
  readonly step?: Lowering;
  /** The opset lacks the operator, or its types. */
  readonly objection?: Finding;
  readonly caveat?: Finding;
}

const error = (code: Code, message: string, help: string): Finding => ({ code, severity: "error", message, help });

/** The goal that every standard node is valid at one opset. */
export class OpsetGoal {
  readonly opset: number;
  /** Set while the nodes of a local function are judged. */
  isInFunction = false;
  private readonly model: Model;
  private readonly facts: Facts;
  private readonly routes = new Map<Operator, Route>();
  private content: Content | undefined;

  constructor(opset: number, model: Model, facts: Facts) {
    this.opset = opset;
    this.model = model;
    this.facts = facts;
  }

  standingOf(node: Node): Standing {
    const { operator } = node;
    const { signature } = operator;
    if (signature?.domain !== "") return { operator };
    const stays = operator.opset === this.opset && !(signature.deprecated && isRetired(signature.id));
    // The types of the model's own nodes are the model's affair. Those of new nodes are ours.
    if (stays) return node.graph ? { operator } : this.withTypes(node, operator);
    const route = this.routes.get(operator) ?? routeOf(operator, this.opset);
    this.routes.set(operator, route);
    const step = nextStep(route, node, this.facts);
    if (step) return { step };
    if (!route.destination) return { objection: this.missingOperator(node) };
    const keepsVersion = node.graph && route.destination.signature === signature;
    const standing = keepsVersion ? { operator: route.destination } : this.withTypes(node, route.destination);
    const caveat = route.steps.map(({ crossing }) => crossing?.caveat?.(node, this.facts)).find(Boolean);
    return caveat ? { caveat, ...standing } : standing;
  }

  private missingOperator({ opType, opset }: Node): Finding {
    if (this.opset < OLDEST_OPSET) {
      const message = `${opType} cannot be lowered to opset ${this.opset}`;
      return error("opset-too-old", message, `use opset ${OLDEST_OPSET} or later`);
    }
    const since = versionsOf(opType).find(({ deprecated, since }) => !deprecated && since > this.opset)?.since ?? opset;
    const message = `${opType} needs opset ${since}, and has no exact form in older operators`;
    return error("operator-too-new", message, `stay at opset ${since} or later`);
  }

  private withTypes(node: Node, operator: Operator): Standing {
    const { facts, opset } = this;
    const groups = typeGroupsOf(node, operator.signature as Signature);
    const misfit = groups.find((group) => isMisfit(group, facts));
    if (misfit) {
      const takesIt = (version: Signature): boolean =>
        version.since > opset && !typeGroupsOf(node, version).some((group) => isMisfit(group, facts));
      const since = versionsOf(node.opType).find(takesIt)?.since;
      const message = `${node.opType} does not take ${typeNamesOf(misfit, facts).join(" with ")} at opset ${opset}`;
      const help = `export with another type${since ? `, or stay at opset ${since} or later` : ""}`;
      return { objection: error("type-too-new", message, help) };
    }
    const isInModel = (type: string): boolean => {
      this.content ??= contentOf(this.model);
      return mayOccur(type, this.content);
    };
    if (!groups.some((group) => doubtfulTypes(node, group, facts).some(isInModel))) return { operator };
    const message = `${node.opType} takes fewer types at opset ${opset}, and the type of an input is unknown`;
    const doubt = error("unchecked-type", message, "declare it in the model's value_info");
    // A refusal has the function inlined, and at its calls the types are known.
    return this.isInFunction ? { objection: doubt } : { operator, caveat: { ...doubt, severity: "warning" } };
  }
}

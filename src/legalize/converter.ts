import { OnnxFnError, refuse } from "../diagnostics/error.ts";
import type { Finding } from "../diagnostics/finding.ts";
import type { Graph } from "../graph/graph.ts";
import { placeOf } from "../graph/locate.ts";
import type { Node, Operator } from "../graph/node.ts";
import { doubtfulTypes, isMisfit, typeGroupsOf } from "../graph/type-groups.ts";
import type { Body } from "../lowerings/functions/definition.ts";
import { definitionOf } from "../lowerings/functions/index.ts";
import { carriersOf, refuseType, throughCasts } from "../lowerings/retype.ts";
import { substituteFor } from "../lowerings/substitutes.ts";
import { type Crossing, unchanged } from "../lowerings/versions/adapter.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import { type Signature, versionsOf } from "../schema/signature.ts";
import { type Content, contentOf, mayOccur } from "./content.ts";
import { OLDEST_OPSET, type Plan, planOf, type Step } from "./plan.ts";

/** Whether the node writes something that the version across the boundary has no place for. */
function overflows(node: Node, { signature }: Step): boolean {
  if (!signature) return false;
  if (node.inputs.length > signature.maxInputs || node.outputs.length > signature.maxOutputs) return true;
  return node.attributes.some(({ name }) => !signature.attributes.has(name));
}

function refuseOperator({ opType, opset }: Node, target: number): never {
  const versions = versionsOf(opType).filter(({ deprecated }) => !deprecated);
  const since = versions.find((version) => version.since > target)?.since ?? opset;
  if (target < OLDEST_OPSET)
    refuse("opset-too-old", `${opType} cannot be lowered to opset ${target}`, `use opset ${OLDEST_OPSET} or later`);
  return refuse(
    "operator-too-new",
    `${opType} needs opset ${since}, and has no exact form in older operators`,
    `stay at opset ${since} or later`,
  );
}

/** Brings the standard nodes of a model to one opset. */
export class Converter {
  private content: Content | undefined = undefined;
  private isInFunction = false;
  private readonly plans = new Map<Operator, Plan>();
  private readonly rewriter: Rewriter;
  private readonly target: number;
  private readonly keep: ReadonlySet<string>;

  constructor(rewriter: Rewriter, target: number, keep: ReadonlySet<string>) {
    this.rewriter = rewriter;
    this.target = target;
    this.keep = keep;
  }

  convertModel(): void {
    this.rewriter.forEachBody((body) => this.convert(body));
  }

  /** Goes from the last node to the first, so that what only fed a parameter is gone before it can be refused. */
  private convert(body: Graph): void {
    const pending = body.nodes();
    this.isInFunction = body.owner !== undefined;
    for (let node = pending.pop(); node; node = pending.pop()) {
      if (!node.graph) continue;
      const added = node.signature && node.domain === "" ? this.advance(node, node.signature) : undefined;
      if (added) {
        for (const successor of added) pending.push(successor);
      } else if (node.hasSubgraphs) {
        for (const subgraph of node.subgraphs) for (const inner of subgraph.nodes()) pending.push(inner);
      }
    }
  }

  /** Takes the node to the target, or as far as its next rewrite, and returns the nodes that replace it then. */
  private advance(node: Node, signature: Signature): Node[] | undefined {
    const plan = this.planFor(node.operator, signature);
    try {
      if (plan.expands) return this.expand(node);
      for (const step of plan.steps) {
        const body = this.bodyAcross(node, step);
        if (!body) continue;
        if (body === "expand") return this.expand(node);
        if (step.limits && !this.fits(node, step.limits)) return this.retype(node, step.limits, node.opset);
        if (body === unchanged) return this.adapt(node, "drop an attribute of", step.opset, body, true);
        return this.adapt(node, "convert", step.opset, body, step.crossing?.isEvident);
      }
      const there = plan.destination?.signature;
      if (!plan.destination || !there) return refuseOperator(node, this.target);
      if (plan.checksTypes && !this.fits(node, there)) return this.retype(node, there, this.target);
      node.operator = plan.destination;
    } catch (error) {
      if (!(error instanceof OnnxFnError)) throw error;
      this.report(node, error.toFinding());
    }
    return undefined;
  }

  /** Undefined if the node can cross as it is written. */
  private bodyAcross(node: Node, step: Step): Crossing["body"] | undefined {
    const [{ crossing }, { facts }] = [step, this.rewriter];
    if (crossing && (crossing.applies?.(node, facts) ?? true)) return crossing.body;
    const caveat = crossing?.caveat?.(node, facts);
    if (caveat) this.report(node, caveat);
    return overflows(node, step) ? unchanged : undefined;
  }

  private planFor(operator: Operator, signature: Signature): Plan {
    let plan = this.plans.get(operator);
    if (!plan) {
      plan = planOf(operator, signature, this.target);
      this.plans.set(operator, plan);
    }
    return plan;
  }

  private adapt(node: Node, verb: string, opset: number, build: Body, isEvident = false): Node[] | undefined {
    const name = `${verb} ${node.opType} for opset ${this.target}`;
    return this.watchTypes(this.rewriter.rewrite(node, { name, opset, build, isEvident }));
  }

  private expand(node: Node): Node[] | undefined {
    if (this.keep.has(node.opType))
      refuse("kept-operator", `opset ${this.target} cannot hold this ${node.opType}`, "do not keep it");
    // From opset 11 on, the body of Range counts with a CumSum that could not be lowered.
    const opset = node.is("Range") && this.target < 11 ? 10 : undefined;
    return this.watchTypes(this.rewriter.expand(node, opset));
  }

  /** A body may pass the data to an operator that lacks its type, and verification may be off. */
  private watchTypes(added: Node[] | undefined): Node[] | undefined {
    for (const { operator, signature } of added ?? [])
      if (signature) this.planFor(operator, signature).checksTypes = true;
    return added;
  }

  private fits(node: Node, signature: Signature): boolean {
    const { facts } = this.rewriter;
    const groups = typeGroupsOf(node, signature);
    if (groups.some((group) => isMisfit(group, facts))) return false;
    const isInModel = (type: string): boolean => {
      this.content ??= contentOf(this.rewriter.model);
      return mayOccur(type, this.content);
    };
    if (!groups.some((group) => doubtfulTypes(node, group, facts).some(isInModel))) return true;
    const message = `${node.opType} takes fewer types at opset ${this.target}, and the type of an input is unknown`;
    const help = "declare it in the model's value_info";
    // A refusal has the function inlined, and at its calls the types are known.
    if (this.isInFunction) refuse("unchecked-type", message, help);
    this.report(node, { code: "unchecked-type", severity: "warning", message, help });
    return true;
  }

  /** Prefers a form that stays in the node's own type to one through float64, which small runtimes lack. */
  private retype(node: Node, signature: Signature, opset: number): Node[] | undefined {
    const { facts } = this.rewriter;
    const carriers = carriersOf(node, signature, facts);
    const substitute = substituteFor(node, this.target, facts);
    if (substitute) return this.adapt(node, "replace", substitute.opset ?? node.opset, substitute.body);
    const isExact = carriers.every((carrier) => carrier !== undefined);
    const expands = node.signature?.hasBody && definitionOf(node.opType) && !this.keep.has(node.opType);
    if (expands && (!isExact || carriers.includes("float64"))) return this.expand(node);
    if (!isExact) refuseType(node, signature, this.target, facts);
    return this.adapt(node, "cast around", opset, throughCasts(signature));
  }

  private report(node: Node, finding: Finding): void {
    this.rewriter.findings.add(finding, () => placeOf(node));
  }
}

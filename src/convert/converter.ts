import { OnnxFnError, refuse } from "../diagnostics/error.ts";
import type { Finding } from "../diagnostics/finding.ts";
import type { Body } from "../functions/definition.ts";
import { definitionOf } from "../functions/index.ts";
import type { Graph } from "../graph/graph.ts";
import { placeOf } from "../graph/locate.ts";
import type { Node, Operator } from "../graph/node.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import { type Signature, versionsOf } from "../schema/signature.ts";
import { unchanged } from "./adapter.ts";
import { isMisfit, isUnchecked, typeGroupsOf } from "./misfit.ts";
import { OLDEST_OPSET, type Plan, planOf, type Step } from "./plan.ts";
import { carriersOf, refuseType, throughCasts } from "./retype.ts";
import { substituteFor } from "./substitutes.ts";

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
  /** By operator, the nodes that needed more than a new number. */
  readonly adapted = new Map<string, number>();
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
    const made = new Set<Node>();
    for (let node = pending.pop(); node; node = pending.pop()) {
      if (!node.graph) continue;
      const { opType } = node;
      const added = node.signature && node.domain === "" ? this.advance(node, node.signature) : undefined;
      if (added) {
        if (!made.delete(node)) this.adapted.set(opType, (this.adapted.get(opType) ?? 0) + 1);
        for (const successor of added) {
          pending.push(successor);
          if (successor.opType === opType) made.add(successor);
        }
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
        const { crossing } = step;
        if (crossing && (crossing.applies?.(node, this.rewriter.facts) ?? true))
          return crossing.body === "expand"
            ? this.expand(node)
            : this.adapt(node, "convert", step.opset, crossing.body);
        const caveat = crossing?.caveat?.(node, this.rewriter.facts);
        if (caveat) this.report(node, caveat);
        if (overflows(node, step)) return this.adapt(node, "restate", step.opset, unchanged);
      }
      const there = plan.destination?.signature;
      if (!plan.destination || !there) return refuseOperator(node, this.target);
      if (plan.checksTypes && !this.fits(node, there)) return this.retype(node, there);
      node.operator = plan.destination;
    } catch (error) {
      if (!(error instanceof OnnxFnError)) throw error;
      this.report(node, error.toFinding());
    }
    return undefined;
  }

  private planFor(operator: Operator, signature: Signature): Plan {
    let plan = this.plans.get(operator);
    if (!plan) {
      plan = planOf(operator, signature, this.target);
      this.plans.set(operator, plan);
    }
    return plan;
  }

  private adapt(node: Node, verb: string, opset: number, build: Body): Node[] | undefined {
    return this.watchTypes(
      this.rewriter.rewrite(node, { name: `${verb} ${node.opType} for opset ${this.target}`, opset, build }),
    );
  }

  private expand(node: Node): Node[] | undefined {
    if (this.keep.has(node.opType))
      refuse("kept-operator", `opset ${this.target} cannot hold this ${node.opType}`, "do not keep it");
    return this.watchTypes(this.rewriter.expand(node));
  }

  /** Adapters leave types to the last step, so a node of theirs may have one that its own version lacks. */
  private watchTypes(added: Node[] | undefined): Node[] | undefined {
    for (const { operator, signature } of added ?? [])
      if (signature) this.planFor(operator, signature).checksTypes = true;
    return added;
  }

  private fits(node: Node, signature: Signature): boolean {
    const { facts } = this.rewriter;
    const groups = typeGroupsOf(node, signature);
    if (groups.some((group) => isMisfit(group, facts))) return false;
    if (groups.some((group) => isUnchecked(node, group, facts))) {
      this.report(node, {
        code: "unchecked-type",
        severity: "warning",
        message: `${node.opType} takes fewer types at opset ${this.target}, and the type of an input is unknown`,
        help: "declare it in the model's value_info",
      });
    }
    return true;
  }

  /** Prefers a form that stays in the node's own type to one through float64, which small runtimes lack. */
  private retype(node: Node, signature: Signature): Node[] | undefined {
    const { facts } = this.rewriter;
    const carriers = carriersOf(node, signature, facts);
    const substitute = substituteFor(node, this.target, facts);
    if (substitute) return this.adapt(node, "replace", node.opset, substitute);
    const isExact = carriers.every((carrier) => carrier !== undefined);
    const expands = node.signature?.hasBody && definitionOf(node.opType) && !this.keep.has(node.opType);
    if (expands && (!isExact || carriers.includes("float64"))) return this.expand(node);
    if (!isExact) refuseType(node, signature, this.target, facts);
    return this.adapt(node, "cast around", this.target, throughCasts(signature));
  }

  private report(node: Node, finding: Finding): void {
    this.rewriter.findings.add(finding, () => placeOf(node));
  }
}

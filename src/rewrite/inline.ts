import { OnnxFnError, refuse } from "../diagnostics/error.ts";
import type { Attribute } from "../graph/attribute.ts";
import { liveNodes } from "../graph/builder.ts";
import { boundAttributes, type FunctionCall, hasReferences } from "../graph/function-call.ts";
import { visitWithSubgraphs } from "../graph/graph.ts";
import { placeOf } from "../graph/locate.ts";
import { functionKey, functionName, importedVersion, type LocalFunction, type Model } from "../graph/model.ts";
import { type Node, operatorOf } from "../graph/node.ts";
import { applyPatch, Stamp } from "../graph/patch.ts";
import { calleesFirst, callsIn } from "./call-graph.ts";
import { Growth, KEEP_HELP, requireBoundedGrowth } from "./growth.ts";

/** Copies a function's body for one call. */
class CallStamp extends Stamp {
  private readonly call: FunctionCall;
  /** In a graph that the call passes, references are to the caller's attributes, and stay. */
  private isInPassedGraph = false;

  constructor(model: Model, call: FunctionCall) {
    super(model, call.node);
    this.call = call;
    for (const [i, formal] of call.callee.body.inputs.entries()) this.twins.set(formal, call.node.inputs[i]);
  }

  protected override attributes(node: Node): readonly Attribute[] {
    const copied = super.attributes(node);
    if (this.isInPassedGraph || !hasReferences(node)) return copied;
    this.isInPassedGraph = true;
    const bound = boundAttributes(copied, this.call, (given) => this.attribute(given));
    this.isInPassedGraph = false;
    return bound;
  }
}

/** A caller that forwards one of its own attributes decides, call by call, whether the callee's default applies. */
const forwardsOverDefault = ({ node, callee }: FunctionCall): boolean =>
  callee.defaults.some(({ name }) => node.attribute(name)?.kind === "reference");

/** Replaces calls by the bodies that they call. That is substitution, so there is nothing to verify. */
export class Inliner {
  /** How many calls of each function were replaced. */
  readonly counts = new Map<string, number>();
  /** Some inlined node selects another operator version than its new home imports, and has to be converted. */
  hasMixedOpsets = false;
  /** Undefined until something is inlined. */
  growth: Growth | undefined;
  private readonly model: Model;

  constructor(model: Model) {
    this.model = model;
  }

  /** Inlines the selected functions everywhere, and removes them. */
  inline(selects: (local: LocalFunction) => boolean): void {
    const { model } = this;
    const selected = new Set<LocalFunction>();
    for (const local of calleesFirst(model)) {
      if (
        selects(local) ||
        callsIn(model, local.body).some((call) => selected.has(call.callee) && forwardsOverDefault(call))
      )
        selected.add(local);
    }
    if (selected.size === 0) return;
    for (const local of selected) {
      if (model.trainingCalls.has(functionKey(local.domain, local.name, local.overload)))
        refuse("training-model", `a training graph calls ${functionName(local)}`, KEEP_HELP);
    }
    requireBoundedGrowth(model, selected);
    this.growth ??= new Growth(model);
    for (const host of [model, ...model.functions.values()]) {
      if (!("body" in host && selected.has(host))) this.inlineInto(host, selected, this.growth);
    }
    for (const { domain, name, overload } of selected) model.functions.delete(functionKey(domain, name, overload));
    const idle = new Set(Array.from(selected, ({ domain }) => domain));
    model.forEachNode((node) => idle.delete(node.domain));
    for (const domain of ["", ...Array.from(model.functions.values(), (local) => local.domain)]) idle.delete(domain);
    model.imports = model.imports.filter(({ domain }) => !idle.has(domain));
    model.isModified = true;
  }

  private inlineInto(host: Model | LocalFunction, selected: ReadonlySet<LocalFunction>, growth: Growth): void {
    const { model } = this;
    const pending = callsIn(model, "body" in host ? host.body : host.graph).reverse();
    for (let call = pending.pop(); call; call = pending.pop()) {
      if (!selected.has(call.callee) || !call.node.graph) continue;
      const inner: FunctionCall[] = [];
      const adopt = (node: Node): void => {
        growth.countInlined(node);
        const callee = model.functionOf(node);
        if (callee) inner.push({ node, callee });
        this.alignOpset(node, host, callee !== undefined);
      };
      for (const node of this.replace(call)) visitWithSubgraphs(node, adopt);
      for (const nested of inner.reverse()) pending.push(nested);
    }
  }

  private replace(call: FunctionCall): Node[] {
    const { body, imports } = call.callee;
    const outputs = body.outputs.map((output, i) => call.node.outputs[i] && output);
    const nodes = outputs.includes(undefined) ? liveNodes(body.nodes(), outputs) : body.nodes();
    const opset = this.model.opset || importedVersion(imports, "");
    const name = functionName(call.callee);
    this.counts.set(name, (this.counts.get(name) ?? 0) + 1);
    return applyPatch(this.model, {
      at: call.node,
      fragment: { opset, nodes, outputs },
      stamp: new CallStamp(this.model, call),
    });
  }

  /** Makes the host import the node's domain, and moves the node to the host's version of it where that is the same. */
  private alignOpset(node: Node, host: Model | LocalFunction, isCall: boolean): void {
    const { opType, domain, overload, opset, signature } = node.operator;
    const imported = importedVersion(host.imports, domain);
    if (imported === opset) return;
    if (imported === 0) {
      host.imports.push({ domain, version: opset });
      return;
    }
    const moved = operatorOf(opType, imported, domain, overload);
    if (isCall || (signature && moved.signature === signature)) node.operator = moved;
    else if (domain === "") this.hasMixedOpsets = true;
    else {
      const message = `a function uses version ${opset} of domain ${domain}, and its caller version ${imported}`;
      throw new OnnxFnError("import-conflict", "refused", message, {
        place: placeOf(node),
        help: KEEP_HELP,
      });
    }
  }
}

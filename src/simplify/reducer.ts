import { isError } from "../diagnostics/finding.ts";
import { hasReferences } from "../graph/function-call.ts";
import { placeOf } from "../graph/locate.ts";
import { asPorts, type Node } from "../graph/node.ts";
import { unknownAttributeOf } from "../graph/unknown-attribute.ts";
import type { Value } from "../graph/value.ts";
import { isSmall } from "../infer/fact.ts";
import { traitsOf } from "../operators/traits.ts";
import { omittedInputs } from "../rewrite/call-graph.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import { latestOpsetOf } from "../schema/signature.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { type Change, Editor, STEPS } from "./editor.ts";
import { Folder } from "./folder.ts";
import { Replacement } from "./replacement.ts";
import { Match, type Rule } from "./rule.ts";
import { rulesFor } from "./rules/index.ts";
import { SizeLimit } from "./size-limit.ts";
import { RuleVerifier } from "./verifier.ts";

export interface SimplifyOptions {
  /** Whether the node may be rewritten or removed at all. */
  readonly selects?: (node: Node) => boolean;
  /** Can veto each rewrite that makes a node or gives one other inputs. */
  readonly allows?: (change: Change) => boolean;
}

/** Exporters compute a DFT's length as a vector of one element. Stored, it would fail the official checker. */
const standsForScalar = (value: Value, tensor: StoredTensor | undefined): boolean =>
  tensor?.shape.length !== 0 &&
  value.users.some((user) => traitsOf(user).scalarInputs?.some((index) => user.inputAt(index) === value));

/** The rewrites of single nodes. Each returns the nodes that took the node's place, if it was made. */
export class Reducer {
  readonly editor: Editor;
  readonly folder: Folder;
  private readonly rewriter: Rewriter;
  private readonly selects: SimplifyOptions["selects"];
  private readonly sizeLimit: SizeLimit;
  private readonly verifier: RuleVerifier;
  private readonly omitted: ReadonlySet<Value>;
  /** The values of which folding has shown more than inference knew. */
  private readonly refined = new Set<Value>();
  private readonly tooLarge = new Set<Node>();

  constructor(rewriter: Rewriter, { selects, allows }: SimplifyOptions) {
    this.rewriter = rewriter;
    this.selects = selects;
    this.editor = new Editor(rewriter, allows);
    this.folder = new Folder(rewriter.facts);
    this.sizeLimit = new SizeLimit(rewriter.model);
    this.verifier = new RuleVerifier(rewriter);
    this.omitted = omittedInputs(rewriter.model);
  }

  readonly mayRewrite = (node: Node): boolean =>
    node.signature !== undefined &&
    node.opset <= (latestOpsetOf(node.domain) ?? Infinity) &&
    (node.attributes.length === 0 || !unknownAttributeOf(node)) &&
    (this.selects?.(node) ?? true) &&
    !hasReferences(node) &&
    (this.omitted.size === 0 || !node.inputs.some((input) => input && this.omitted.has(input)));

  /** Has the node's results inferred anew, if folding has shown more of its inputs. */
  refine(node: Node): void {
    if (this.refined.size === 0 || !node.inputs.some((input) => input && this.refined.has(input))) return;
    for (const output of node.outputs) if (output) this.forget(output);
  }

  /** Replaces an If by its branch, stores a constant result, or applies the first rule that fits. */
  reduce(node: Node): Node[] | undefined {
    const { model, facts } = this.rewriter;
    // The results keep what is known of them, so later questions need not go through the new nodes.
    facts.inferOutputs(node);
    const branch = node.is("If") ? Replacement.takenBranch(model, node, facts) : undefined;
    let added = branch ? this.editor.replace(STEPS.branch, branch) : this.fold(node);
    const rules = rulesFor(node);
    // A rule is an identity of valid nodes only.
    if (added || rules.length === 0 || !node.outputs[0] || facts.contradictions(node).some(isError)) return added;
    for (const rule of rules) added ??= this.apply(rule, node);
    return added;
  }

  /** The node's inputs must be stored, or known to the folder. */
  fold(node: Node): Node[] | undefined {
    const { facts } = this.rewriter;
    const tensors = this.folder.resultsOf(node);
    if (!tensors || node.outputs.some((output, i) => output && standsForScalar(output, tensors[i]))) return undefined;
    const used = tensors.filter((_, i) => node.outputs[i]?.useCount);
    if (!this.sizeLimit.admits(used, [node])) {
      this.tooLarge.add(node);
      return undefined;
    }
    const learned = node.outputs.filter((output, i) => output && isSmall(tensors[i]?.shape) && !facts.constant(output));
    const added = this.editor.store(node, tensors);
    if (added) for (const output of learned) this.forget(output as Value);
    return added;
  }

  /** Adds a note for the constant nodes that a limit has kept. */
  noteLimits(): void {
    for (const node of [...this.tooLarge, ...this.folder.tooCostly]) {
      if (!node.graph) continue;
      const cost = this.tooLarge.has(node) ? "make the file much larger" : "take too much time or memory";
      const message = `${node.opType} is constant, but folding it would ${cost}`;
      this.rewriter.findings.add({ code: "not-folded", severity: "note", message }, () => placeOf(node));
    }
  }

  private forget(value: Value): void {
    this.rewriter.facts.forget(value);
    this.refined.add(value);
  }

  private apply({ name, apply }: Rule, node: Node): Node[] | undefined {
    const { model, facts } = this.rewriter;
    const op = new Match(node, facts, this.mayRewrite);
    const results = apply(op, node);
    if (!results) return undefined;
    const after = op.finish(node.outputs.map((output, i) => output && asPorts(results)[i]));
    const replacement = Replacement.folded(model, node, after, this.folder);
    if (!replacement || !this.editor.permits(node, replacement.fragment)) return undefined;
    const sample = this.verifier.sampleOf(name, op.region, after);
    if (!sample || !this.sizeLimit.admits(replacement.tensors, op.region)) return undefined;
    this.verifier.count(sample);
    return this.editor.replace(name, replacement);
  }
}

import { unlessRefused } from "../diagnostics/error.ts";
import type { Findings } from "../diagnostics/finding.ts";
import type { Graph } from "../graph/graph.ts";
import { placeOf } from "../graph/locate.ts";
import { functionKey, importedVersion, type Model } from "../graph/model.ts";
import type { Node, Operator } from "../graph/node.ts";
import { applyPatch } from "../graph/patch.ts";
import type { Value } from "../graph/value.ts";
import type { Inference } from "../infer/inference.ts";
import type { Definition } from "../lowerings/functions/definition.ts";
import { definitionOf } from "../lowerings/functions/index.ts";
import { traitsOf } from "../operators/traits.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import type { Sample } from "../rewrite/sample.ts";
import { limitText } from "../targets/limit-text.ts";
import { type AssessmentOptions, Assessor } from "./assessor.ts";
import { DeadEnds } from "./dead-ends.ts";
import { arithmeticBehind } from "./derived/anchors.ts";
import { FINDERS } from "./finders.ts";
import { earlyUsersOf, moveBehind, withFurtherOutputs } from "./further-outputs.ts";
import { Candidate, operatorFrom } from "./native.ts";
import { NearMisses, type Obstacle } from "./near-misses.ts";
import { Precedent } from "./precedent.ts";
import type { Finder, Proposal, Proposer } from "./proposal.ts";
import { userFinder } from "./proposers/user-defined.ts";
import { Region } from "./region.ts";
import { innermost, isShapeArithmetic, standardName } from "./view/operators.ts";

export interface FuserOptions extends AssessmentOptions {
  readonly isSelected: (opType: string) => boolean;
}

/** Each is tried at every node of its operator. */
const MOST_PRECEDENTS = 256;

interface Search {
  readonly finder: Finder;
  readonly proposer: Proposer;
}

/** Whether a body may hold the operator, so that fusing it can complete a larger match. */
const isIngredient = (opType: string): boolean =>
  traitsOf(opType).buildingBlock === true || opType === "NegativeLogLikelihoodLoss" || opType === "Swish";

/** Replaces the spelled-out function operators of a model by native nodes. */
export class Fuser {
  /** Of the last pass. */
  nearMisses = new NearMisses();
  /** The new native nodes, with those that a larger fusion took in again. */
  readonly made: Node[] = [];
  private readonly searches = new Map<Finder, Search>();
  /** By the operator that computes their result. */
  private readonly precedents = new Map<Operator, readonly Precedent[]>();
  private readonly finders: readonly Finder[];
  private readonly assessor: Assessor;
  private readonly model: Model;
  private readonly facts: Inference;
  private readonly findings: Findings;
  private readonly options: FuserOptions;

  constructor(rewriter: Rewriter, options: FuserOptions) {
    this.model = rewriter.model;
    this.facts = rewriter.facts;
    this.findings = rewriter.findings;
    this.options = options;
    const { userDefinitions, imports, functions } = this.model;
    const users = userDefinitions.flatMap((definition) => {
      const { domain, opType } = definition.signature;
      // The model's own function of that name may be another one.
      const isTaken = functions.has(functionKey(domain, opType, ""));
      return (isTaken ? undefined : userFinder(definition, importedVersion(imports, domain) || 1)) ?? [];
    });
    this.finders = [...users, ...FINDERS];
    this.assessor = new Assessor(rewriter, options);
  }

  /** The new native nodes by operator, without those that a larger fusion took in again. */
  counts(): { operator: string; count: number }[] {
    const counts = new Map<string, number>();
    for (const { graph, opType } of this.made) if (graph) counts.set(opType, (counts.get(opType) ?? 0) + 1);
    return [...counts.keys()].sort().map((operator) => ({ operator, count: counts.get(operator) ?? 0 }));
  }

  run(): void {
    for (let isDone = false; !isDone; ) {
      const before = this.made.length;
      const graphs = this.model.bodies();
      const present = new Set<Operator>();
      for (const graph of graphs) {
        for (let node = graph.first; node; node = node.next) {
          present.add(node.operator);
          if (node.hasSubgraphs) for (const subgraph of node.subgraphs) graphs.push(subgraph);
        }
      }
      const searches = this.searchesByRoot(new Set(Array.from(present, ({ opType }) => opType)));
      this.nearMisses = new NearMisses();
      this.precedents.clear();
      for (const graph of graphs) this.fuseIn(graph, searches);
      isDone = !this.made.slice(before).some(({ opType }) => isIngredient(opType));
    }
  }

  private searchesByRoot(present: ReadonlySet<string>): Map<string, Search[]> {
    const byRoot = new Map<string, Search[]>();
    for (const finder of this.finders) {
      const signs = [finder.signs, ...(finder.furtherSigns ?? [])];
      if (!signs.every((list) => list.some((sign) => present.has(sign))) || !this.options.isSelected(finder.opType))
        continue;
      const domain = finder.operator ? undefined : definitionOf(finder.opType)?.domain;
      // Fusing adds no import of a standard domain, and a function would need one of its own.
      if (domain && !this.isImportedEverywhere(domain)) continue;
      const search = this.searches.get(finder) ?? { finder, proposer: finder.proposer(this.facts) };
      this.searches.set(finder, search);
      for (const root of search.proposer.roots) byRoot.set(root, [...(byRoot.get(root) ?? []), search]);
    }
    return byRoot;
  }

  private isImportedEverywhere(domain: string): boolean {
    return [this.model, ...this.model.functions.values()].every(({ imports }) => importedVersion(imports, domain) > 0);
  }

  /** Last to first, so that the largest match comes first. */
  private fuseIn(graph: Graph, searches: ReadonlyMap<string, readonly Search[]>): void {
    if (searches.size === 0) return;
    const deadEnds = new DeadEnds(graph, this.facts);
    const nodes = graph.nodes();
    for (let node = nodes.pop(); node; node = nodes.pop()) {
      if (!node.graph) continue;
      const output = node.outputAt(0)?.useCount ? node.outputAt(0) : node.outputs.find((value) => value?.useCount);
      const core = output && innermost(output).producer;
      const fitting = core?.graph === graph ? searches.get(standardName(core)) : undefined;
      // A runtime folds constants and shape arithmetic, and may lack the native operator for their types.
      if (!fitting || !output || !core || isShapeArithmetic(output, this.facts)) continue;
      if (deadEnds.isEmpty && this.followPrecedent(node, output)) continue;
      const behind = arithmeticBehind([output]);
      for (const search of fitting) if (unlessRefused(() => this.search(search, output, core, behind, deadEnds))) break;
    }
  }

  private followPrecedent(root: Node, output: Value): boolean {
    for (const precedent of this.precedents.get(root.operator) ?? []) {
      if (!precedent.matches(output)) continue;
      this.made.push(precedent.repeat(this.model));
      return true;
    }
    return false;
  }

  /** On a target with faulty patterns, a fusion depends on its new neighbours too. */
  private notePrecedent(candidate: Candidate, region: Region, sample: Sample): void {
    const { operator } = region.nodes[0];
    const known = this.precedents.get(operator) ?? [];
    if (known.length >= MOST_PRECEDENTS || this.options.target?.patternLimits.limits.length) return;
    const precedent = Precedent.of(candidate, region, sample, this.facts);
    if (precedent) this.precedents.set(operator, [...known, precedent]);
  }

  private search(search: Search, output: Value, core: Node, behind: readonly Value[], deadEnds: DeadEnds): boolean {
    for (const proposal of search.proposer.propose(output, core, behind)) {
      if ("reason" in proposal) {
        const obstacle: Obstacle = { code: "near-miss", reason: proposal.reason };
        this.nearMisses.add(proposal.anchor, { opType: search.finder.opType, root: core, obstacle }, []);
      } else if (unlessRefused(() => this.attempt(search, proposal, deadEnds))) return true;
    }
    return false;
  }

  private standardOperator(definition: Definition, root: Node): Operator {
    return operatorFrom(
      definition,
      definition.domain ? importedVersion(this.model.imports, definition.domain) : root.opset,
    );
  }

  private attempt(search: Search, proposal: Proposal, deadEnds: DeadEnds): boolean {
    const { facts } = this;
    const { finder, proposer } = search;
    const root = proposal.outputs[0]?.producer as Node;
    const operator = finder.operator ?? this.standardOperator(definitionOf(finder.opType) as Definition, root);
    const { domain, opType } = operator;
    const candidate = new Candidate(proposal, operator, domain ? root.opset : operator.opset, facts);
    const region = new Region(proposal.outputs, candidate.leaves, facts, proposal.mostNodes);
    const miss = (obstacle: Obstacle | undefined): false => {
      if (obstacle) this.nearMisses.add(proposal.anchor, { opType, root, obstacle }, region.nodes);
      return false;
    };
    if (region.stray) return miss(overridable(region.stray));

    const assessment = this.assessor.assess(candidate, region);
    if (!assessment.form && !proposal.isProven) return miss(assessment.obstacle);
    const discards = deadEnds.of(region, candidate.leaves);
    const { removed, needed } = region.removal(discards, facts);
    if (isTrivial(region.workingNodes(facts), removed, proposer)) return false;
    if (needed) {
      const hasFurther = !proposal.isProven && (operator.signature?.maxOutputs ?? 1) > 1;
      const outputs = hasFurther ? withFurtherOutputs(candidate, region, facts) : undefined;
      if (outputs?.some((output, i) => output !== proposal.outputs[i]))
        return this.attempt(search, { ...proposal, outputs }, deadEnds);
      return miss({ code: "value-needed", reason: `"${needed.name}" is needed elsewhere` });
    }
    const earlyUsers = proposal.outputs.length > 1 ? earlyUsersOf(proposal.outputs, root) : [];
    if (earlyUsers.some((user) => user.outputs.some((output) => output && candidate.leaves.has(output))))
      return miss({ code: "value-needed", reason: "one of its inputs is computed from one of its outputs" });
    const { target } = this.options;
    const breach = target?.breachAfter(candidate.fragment, proposal.outputs, facts);
    if (breach) return miss({ code: "target-lacks", reason: `on ${target?.name}, ${limitText(breach.limit)}` });
    this.assessor.verify(candidate, region, assessment);
    if (!assessment.sample) return miss(assessment.obstacle);
    assessment.sample.count++;
    if (deadEnds.isEmpty) this.notePrecedent(candidate, region, assessment.sample);

    const added = applyPatch(this.model, {
      at: root,
      replaces: proposal.outputs,
      fragment: candidate.fragment,
      discards,
    });
    moveBehind(earlyUsers, added[added.length - 1]);
    const native = added[candidate.nativeIndex];
    this.made.push(native);
    const { onnxruntimeFault: message } = proposal;
    if (message)
      this.findings.add(
        {
          code: "runtime-deviates",
          severity: "warning",
          message,
          help: `if that is your runtime, add --keep ${opType}`,
        },
        () => placeOf(native),
      );
    return true;
  }
}

/** One node gains nothing by becoming another. */
function isTrivial(working: readonly Node[], removed: ReadonlySet<Node>, { takesLoneNode }: Proposer): boolean {
  if (working.length !== 1) return working.length === 0;
  return !takesLoneNode || removed.size === 1 || definitionOf(working[0].id) !== undefined;
}

function overridable(value: Value): Obstacle | undefined {
  if (!value.initializer || !value.isInput) return undefined;
  return {
    code: "near-miss",
    reason: `"${value.name}" is a graph input, so a caller may override its value`,
    help: "remove it from the graph's inputs",
  };
}

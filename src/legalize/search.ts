import { OnnxFnError } from "../diagnostics/error.ts";
import { type Finding, isError } from "../diagnostics/finding.ts";
import type { Fragment } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import type { Model } from "../graph/model.ts";
import { asPorts, Node, type Operator, operatorOf } from "../graph/node.ts";
import { Primitives } from "../graph/primitives.ts";
import { Trie } from "../graph/trie.ts";
import { unknownAttributeOf } from "../graph/unknown-attribute.ts";
import type { Inference } from "../infer/inference.ts";
import { ANY_OPERATOR, type Lowering } from "../lowerings/lowering.ts";
import type { Registry } from "../lowerings/registry.ts";
import { nextStep, type Route, routeOf } from "../lowerings/versions/route.ts";
import { LATEST_OPSET, type OpId, parameterAt } from "../schema/signature.ts";
import type { RewriteVerdict } from "../verify/verdict.ts";
import { Draft } from "./draft.ts";
import { Effort, SEARCH_LIMIT } from "./effort.ts";
import type { Goal } from "./goals.ts";
import { Memory } from "./memory.ts";
import { OpsetGoal, type Standing } from "./opset-goal.ts";
import { costOf, isCheaper, isPlan, isRefusal, type Kept, type Outcome, type Plan } from "./plan.ts";
import {
  type Attempt,
  keptRefusal,
  refusalOf,
  requireFittingBody,
  requireValidTypes,
  unknownAttributeRefusal,
} from "./refusals.ts";

/** The most lowerings in one chain. */
const LONGEST_CHAIN = 32;

/** The most forms in one chain. Many apply to a node, and in any order. */
const MOST_FORMS = 3;

/** A node on the CPU counts as this many on the accelerator, since its data crosses twice. */
const FALLBACK_PENALTY = 200;

/** The first budget for a node's lowerings, in nodes, and the factor from one round to the next. */
const FIRST_BUDGET = 3;
const BUDGET_GROWTH = 3;

const OVER_BUDGET = "over budget";

const NONE: readonly never[] = [];

export interface SearchSetting {
  readonly model: Model;
  readonly facts: Inference;
  readonly registry: Registry;
  readonly goal: Goal;
  /** These may change their version, and nothing else. */
  readonly kept: ReadonlySet<OpId>;
  /** Those that the user selected by name. */
  readonly named: ReadonlySet<OpId>;
}

/** Narrows the lowerings that are tried for the node itself. */
export interface Restriction {
  /** Tells this restriction from others. */
  readonly key: unknown;
  readonly allows: (lowering: Lowering) => boolean;
}

/** Decomposing each form of a node again would only repeat the work for the node itself. */
const FORMS_ONLY: Restriction = {
  key: "forms only",
  allows: ({ kind, remedies }) => kind === "version" || remedies !== undefined,
};

/** A lowering, and the node in the version that it reads. */
type Option = readonly [lowering: Lowering, node: Node];

/** Finds, for a node that a goal objects to, the cheapest chain of lowerings that ends in nodes that it accepts. */
export class Search {
  readonly versions: OpsetGoal;
  /** The operators that a goal has objected to, at any depth. Another opset may have them. */
  readonly objected = new Set<OpId>();
  /** For the plans that hold the weights of their node, and so serve no other. See `verdictOnce`. */
  readonly verdicts = new Trie<RewriteVerdict>();
  private readonly setting: SearchSetting;
  readonly memory: Memory;
  private readonly facts: Facts;
  private readonly routesUp = new Map<Operator, Route>();
  /** The lowerings in use, outermost first, each with the types of its node. */
  private readonly chain: { lowering: Lowering; types: string }[] = [];
  private readonly effort = new Effort();

  constructor(opset: number, setting: SearchSetting) {
    this.setting = setting;
    this.memory = new Memory(setting.facts);
    this.facts = this.memory.facts;
    this.versions = new OpsetGoal(opset, setting.model, this.facts);
  }

  /** The node's standing if it is legal as it is written, which takes no search. */
  keep(node: Node): Kept | undefined {
    const standing = this.versions.standingOf(node);
    return standing.operator && !this.objectionTo(node, standing) ? (standing as Kept) : undefined;
  }

  /** A plan of more than `budget` nodes is not looked for. */
  solve(node: Node, restriction?: Restriction, budget = Infinity): Outcome {
    const standing = this.versions.standingOf(node);
    const objection = this.objectionTo(node, standing);
    return objection || standing.step
      ? this.lowered(node, standing, objection, restriction, budget)
      : (standing as Kept);
  }

  private lowered(
    node: Node,
    standing: Standing,
    objection: Finding | undefined,
    restriction: Restriction | undefined,
    budget: number,
  ): Outcome {
    const situation = restriction?.key ?? (this.versions.isInFunction ? `${objection?.message} ` : objection?.message);
    const search = (): Outcome => this.cheapest(node, standing, objection, restriction, budget);
    let outcome: Outcome | undefined;
    try {
      outcome = this.memory.outcomeOf(node, situation, budget, search);
      return outcome;
    } finally {
      if (this.chain.length === 0) this.effort.finish(isRefusal(outcome));
    }
  }

  /** A node that is not yet at the opset is judged by the other goals once it is there, unless it is selected. */
  private objectionTo(node: Node, { operator, objection }: Standing): Finding | undefined {
    const own = node.operator;
    node.operator = operator ?? own;
    const other = this.setting.goal.objection(node);
    node.operator = own;
    return operator || other?.code === "selected-operator" ? other : objection;
  }

  private cheapest(
    node: Node,
    standing: Standing,
    objection: Finding | undefined,
    restriction: Restriction | undefined,
    budget: number,
  ): Outcome {
    const mayStay = objection !== undefined && !isError(objection);
    let best: Kept | Plan | undefined = mayStay ? { ...(standing as Kept), penalty: FALLBACK_PENALTY } : undefined;
    const unknown = unknownAttributeOf(node);
    if (unknown) return best ?? unknownAttributeRefusal(node, unknown);
    // At the calls of its function the node has types, and may well be legal.
    if (objection?.code === "unchecked-type") return { finding: objection };
    if (objection) this.objected.add(node.id);
    const attempts: Attempt[] = [];
    const takesForms =
      this.chain.filter(({ lowering }) => lowering.kind === "form").length < MOST_FORMS &&
      !(mayStay && this.setting.goal.lacksKernel?.(node));
    const applies = ([lowering]: Option): boolean =>
      (lowering.kind !== "form" || takesForms) &&
      restriction?.allows(lowering) !== false &&
      (!lowering.remedies || (objection !== undefined && lowering.remedies.includes(objection.code)));
    let isOverBudget = false;
    // The options advance in rounds of growing budgets, so that a cheap plan ends the search before a dear one is made.
    const consider = (options: readonly Option[]): void => {
      const results = options
        .filter(applies)
        .map(([lowering, version]) => this.draft(lowering, node, version, objection));
      const open = new Set(results.flatMap((result, i) => (result instanceof Draft ? i : [])));
      for (let round = FIRST_BUDGET; open.size > 0; round *= BUDGET_GROWTH) {
        const limit = open.size === 1 ? budget : Math.min(round, budget);
        for (const i of open) {
          const bound = best && costOf(node, best, this.facts);
          const result = this.advance(results[i] as Draft, Math.min(limit, bound?.nodes ?? limit));
          if (result === OVER_BUDGET && limit < (bound?.nodes ?? Infinity)) continue;
          open.delete(i);
          if (result === OVER_BUDGET) continue;
          if (result instanceof Draft && (!bound || isCheaper(result.cost, bound))) best = result;
          results[i] = result;
        }
        if (limit === budget) break;
      }
      isOverBudget ||= open.size > 0;
      for (const result of results) if (result && !(result instanceof Draft)) attempts.push(result);
    };

    const isSelected = objection?.code === "selected-operator";
    if (standing.step && !isSelected) consider([[standing.step, node]]);
    // A node that only needs another spelling keeps its operator.
    if (isPlan(best) && keepsOperator(best)) return best;
    const isKept = this.setting.kept.has(node.id);
    if (isKept && !best && !isOverBudget && objection?.code === "operator-too-new")
      return keptRefusal(node, this.versions.opset);
    const bodies = (isKept ? NONE : this.setting.registry.bodiesOf(node.id)).map((body): Option => [body, node]);
    // Whoever selects a function operator asks for its body.
    if (isSelected) consider(bodies);
    if (!isSelected || !(best || isOverBudget || this.setting.registry.isLiteral))
      consider([...(isSelected ? NONE : bodies), ...this.decompositionsOf(node, isKept)]);
    if (isOverBudget && !isPlan(best)) return { finding: SEARCH_LIMIT, exceeds: budget };
    if (this.effort.isExhausted && !best) return { finding: this.effort.findingFor(objection) };
    return best ?? refusalOf(node, objection, attempts, this.versions.opset);
  }

  /** Most lowerings read an operator's newest version. An older node that needs a step to get there takes that first. */
  private decompositionsOf(node: Node, isKept: boolean): Option[] {
    const { registry, facts } = this.setting;
    // Decompositions are written for nodes that can run.
    if (lacksInput(node) || facts.contradictions(node).some(isError)) return [];
    const general = registry.decompositionsOf(ANY_OPERATOR).filter(({ remedies }) => !isKept || remedies);
    const own = isKept ? NONE : registry.decompositionsOf(node.id);
    const options = (node.signature ? general : NONE).map((lowering): Option => [lowering, node]);
    if (node.domain !== "" || !node.signature) return [...options, ...own.map((lowering): Option => [lowering, node])];
    const route = this.routesUp.get(node.operator) ?? routeOf(node.operator, LATEST_OPSET);
    this.routesUp.set(node.operator, route);
    const step = nextStep(route, node, this.facts);
    const newest = step
      ? undefined
      : new Node(operatorOf(node.opType, LATEST_OPSET), node.inputs, node.outputs, node.attributes);
    const versions = own.map((lowering) => (node.opset >= (lowering.since ?? Infinity) ? node : newest));
    for (const [i, version] of versions.entries()) if (version) options.push([own[i], version]);
    if (step && !isKept && (versions.includes(undefined) || !route.destination)) options.push([step, node]);
    return options;
  }

  /** What the lowering writes, or else what stood in its way. */
  private draft(lowering: Lowering, node: Node, version: Node, objection?: Finding): Draft | Attempt | undefined {
    const { facts, chain } = this;
    const types = this.typesOf(node);
    const use = chain.findIndex((link) => link.lowering === lowering && link.types === types);
    const isExhausted = chain.length >= LONGEST_CHAIN || this.effort.isExhausted;
    if (isExhausted || (use >= 0 && !isReentrant(lowering, version))) {
      this.memory.cut(isExhausted ? 0 : use);
      return undefined;
    }
    let fragment: Fragment;
    try {
      if (lowering.when && !lowering.when.holds(version, facts)) return { lowering };
      const op = new Primitives(lowering.opset === "own" ? node.opset : (lowering.opset ?? LATEST_OPSET), facts);
      const results = asPorts(lowering.build(op, version));
      fragment = op.finish(node.outputs.map((output, i) => output && results[i]));
      if (lowering.kind === "body" && this.setting.registry.isLiteral) requireValidTypes(fragment, facts);
      if (lowering.definition) requireFittingBody(fragment, this.setting.facts);
    } catch (error) {
      if (!(error instanceof OnnxFnError) || error.failure === "bad-input") throw error;
      return { lowering, finding: error.toFinding() };
    }
    if (lowering.kind === "form") inheritReaders(fragment, node);
    this.effort.noteLowering(fragment.nodes.length);
    if (objection && this.leavesObjection(lowering, fragment, node, objection)) return { lowering };
    return new Draft(node, lowering, fragment, this.setting.facts);
  }

  /** Remedies for any operator are many, and would be tried in every order. So each must change what is objected to. */
  private leavesObjection(
    { operators, remedies }: Lowering,
    { nodes }: Fragment,
    node: Node,
    objection: Finding,
  ): boolean {
    if (!remedies || !operators.includes(ANY_OPERATOR)) return false;
    return nodes.some(
      (inner) => inner.id === node.id && this.setting.goal.objection(inner)?.message === objection.message,
    );
  }

  private typesOf({ inputs }: Node): string {
    return inputs.map((input) => input && this.facts.element(input)).join();
  }

  /** Solves the draft's nodes until it is complete, one of them is refused, or the budget is spent. */
  private advance(draft: Draft, budget: number): Draft | Attempt | typeof OVER_BUDGET | undefined {
    const { node, lowering } = draft;
    for (let inner = draft.next(); inner; inner = draft.next()) {
      if (draft.committed > budget) return OVER_BUDGET;
      const restriction = lowering.kind === "form" && inner.id === node.id ? FORMS_ONLY : undefined;
      this.chain.push({ lowering, types: this.typesOf(node) });
      const part = this.solveInner(inner, restriction, budget - draft.committed);
      this.chain.pop();
      if (isRefusal(part)) return part.exceeds === undefined ? { lowering, finding: part.finding, inner } : OVER_BUDGET;
      draft.accept(part);
      // Nodes with subgraphs are searched one by one, and an unrolled loop holds many copies of each.
      if (inner.hasSubgraphs && isPlan(part))
        this.effort.foresee(part.cost.nodes * draft.countUnsolved(inner.operator));
    }
    if (draft.cost.nodes > budget) return OVER_BUDGET;
    // In the model, a value that is only passed on needs an Identity to get its name.
    const isCircular = node.graph && node.is("Identity") && draft.cost.nodes === 0 && draft.reads.has(node.inputs[0]);
    return isCircular ? undefined : draft;
  }

  /** The model's own nodes in a body's subgraphs may be damaged, and then cannot be judged. */
  private solveInner(node: Node, restriction: Restriction | undefined, budget: number): Outcome {
    try {
      return this.solve(node, restriction, budget);
    } catch (error) {
      if (!(error instanceof OnnxFnError) || error.failure === "bad-input") throw error;
      return { finding: error.toFinding() };
    }
  }
}

/** A limit on who reads a node's result holds for its other forms too. */
function inheritReaders({ nodes, outputs }: Fragment, node: Node): void {
  for (const [i, result] of outputs.entries())
    if (result?.producer && nodes.includes(result.producer))
      for (const reader of node.outputs[i]?.users ?? NONE) result.addUser(reader);
}

const lacksInput = ({ inputs, signature }: Node): boolean =>
  inputs.length < (signature?.minInputs ?? 0) ||
  inputs.some((input, i) => signature && !input && parameterAt(signature.inputs, i)?.arity !== "optional");

/** A version step always makes progress or meets its own node again, and a subgraph is smaller than its holder. */
const isReentrant = ({ kind }: Lowering, node: Node): boolean => kind === "version" || node.hasSubgraphs;

/** Whether the node's own operator is only converted, whatever becomes of the nodes that this puts around it. */
const keepsOperator = ({ node, lowering, fragment, parts }: Plan): boolean =>
  lowering.kind === "version" &&
  parts.every((part, i) => !isPlan(part) || fragment.nodes[i].id !== node.id || keepsOperator(part));

import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { Trie } from "../graph/trie.ts";
import type { Value } from "../graph/value.ts";
import { isParameterType, NodeKeys } from "../operators/alike.ts";
import { traitsOf } from "../operators/traits.ts";
import { isRefusal, type Outcome } from "./plan.ts";
import { CYCLE } from "./refusals.ts";

interface Entry {
  readonly outcome: Outcome;
  /** The depth of the outermost unfinished search whose cycle was cut to get it. Infinity if it is final. */
  cutAt: number;
}

const settles = (outcome: Outcome, budget: number): boolean =>
  !isRefusal(outcome) || (outcome.exceeds ?? Infinity) >= budget;

/** What still holds of an outcome that was found while the search for an outer node was under way. */
function revised(inner: Outcome | undefined, outer: Outcome, isFinal: boolean): Outcome | undefined {
  // A node that failed for want of the outer one may now succeed, and one that went round it may now be cheaper.
  if (!isRefusal(outer)) return isRefusal(inner) || isFinal ? undefined : inner;
  if (!isRefusal(inner) || outer.exceeds === undefined) return inner;
  // By way of the outer node it costs at least as much as that does.
  return { ...inner, exceeds: Math.min(inner.exceeds ?? Infinity, outer.exceeds) };
}

/** Remembers the outcome for each distinct node, and cuts the cycles that lowerings form (Min by Max, Max by Min). */
export class Memory {
  /** The facts for lowerings to ask. It notes whose contents they learn. */
  readonly facts: Facts;
  /** The inputs whose contents a plan may hold, although they are too large for a key. */
  readonly learnedData = new WeakSet<Value>();
  private readonly keys: NodeKeys;
  private readonly entries = new Trie<Entry>();
  private readonly provisional: Trie<Entry>[] = [];
  private readonly learned: Value[] = [];
  private depth = 0;
  private cutAt = Infinity;

  constructor(facts: Facts) {
    const noting = <Answer>(value: Value, answer: Answer): Answer => {
      if (answer !== undefined && this.depth > 0) this.learned.push(value);
      return answer;
    };
    this.facts = {
      type: (value) => facts.type(value),
      element: (value) => facts.element(value),
      shape: (value) => facts.shape(value),
      constant: (value) => noting(value, facts.constant(value)),
      stored: (value) => noting(value, facts.stored(value)),
      dims: (value) => noting(value, facts.dims(value)),
    };
    this.keys = new NodeKeys(this.facts);
  }

  /** Notes that an option was passed over because the search at that depth is using it. */
  cut(depth: number): void {
    this.cutAt = Math.min(this.cutAt, depth);
  }

  /** The outcome for nodes like this one in this `situation`. One that is met again within `search` is refused. */
  outcomeOf(node: Node, situation: unknown, budget: number, search: () => Outcome): Outcome {
    const slot = this.keys.walk(this.entries.step(situation), node);
    if (slot?.entry && settles(slot.entry.outcome, budget)) {
      this.cut(slot.entry.cutAt);
      return slot.entry.outcome;
    }
    const [depth, outerCut, firstProvisional, firstLearned] = [
      this.depth++,
      this.cutAt,
      this.provisional.length,
      this.learned.length,
    ];
    if (slot) slot.entry = { outcome: CYCLE, cutAt: depth };
    this.cutAt = Infinity;
    const outcome = search();
    const cutAt = this.cutAt < depth ? this.cutAt : Infinity;
    for (const inner of this.provisional.splice(firstProvisional))
      this.keep(inner, revised(inner.entry?.outcome, outcome, cutAt === Infinity), cutAt);
    if (slot) this.keep(slot, this.restsOnData(node, this.learned.slice(firstLearned)) ? undefined : outcome, cutAt);
    this.cutAt = Math.min(outerCut, cutAt);
    this.depth = depth;
    if (depth === 0) this.learned.length = 0;
    return outcome;
  }

  private keep(slot: Trie<Entry>, outcome: Outcome | undefined, cutAt: number): void {
    slot.entry = outcome && { outcome, cutAt };
    if (outcome && cutAt < Infinity) this.provisional.push(slot);
  }

  /** Whether some of the values come from an input whose contents the node's key leaves out, such as a weight. */
  private restsOnData(node: Node, values: readonly Value[]): boolean {
    const seen = new Set(values);
    let isFound = false;
    for (const value of seen) {
      const { producer } = value;
      if (node.inputs.includes(value)) {
        if (isParameterType(node, this.facts.type(value))) continue;
        this.learnedData.add(value);
        isFound = true;
      } else if (producer && !traitsOf(producer).readsFormOnly) {
        for (const input of producer.inputs.slice(0, producer.is("CastLike") ? 1 : undefined))
          if (input) seen.add(input);
      }
    }
    return isFound;
  }
}

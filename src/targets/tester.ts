import { unlessRefused } from "../diagnostics/error.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { parameterAt } from "../schema/signature.ts";
import { sizeOf } from "../tensor/tensor.ts";
import { differ, isStatic } from "../tensor/value-type.ts";
import { namesOperator } from "./operator-table.ts";
import {
  ANY,
  type AttributeTests,
  attributeTestOf,
  type EntryTest,
  type NeighbourTest,
  type NodeTest,
  type Range,
  type ValueTest,
} from "./profile.ts";
import { isConstant, isStored, profileTypeName } from "./value-facts.ts";

/** The nodes around a value: those of its graph, or those that it would have after a rewrite. */
export interface Neighbours {
  producerOf(value: Value): Node | undefined;
  readersOf(value: Value): readonly Node[];
}

/** The result of one test. `holds` is undefined where too little is known, which never breaks a limit. */
export interface Result {
  /** What the node has there, such as `dilations = [2, 2]`. */
  readonly found: string;
  /** The kind of test, where that decides the remedy. */
  readonly topic: "attribute" | "constant" | "other";
  readonly holds: boolean | undefined;
}

type Entry = number | string;

/** Zero points and the like are read in full to test their entries, but weights are not. */
const MOST_ENTRIES_READ = 65_536;
const MOST_ENTRIES_SHOWN = 8;

const result = (holds: boolean | undefined, found: string, topic: Result["topic"] = "other"): Result => ({
  holds,
  found,
  topic,
});

const isSet = <Type>(field: Type | null | undefined): field is Type => field !== undefined && field !== null;

const isWithin = (number: unknown, { min, max }: Range): boolean | undefined =>
  typeof number === "number" ? number >= (min ?? -Infinity) && number <= (max ?? Infinity) : undefined;

/** A float attribute is stored in 32 bits, and a profile writes it in decimals. */
const isSame = (entry: Entry, wanted: unknown): boolean =>
  entry === wanted || (typeof wanted === "number" && !Number.isInteger(wanted) && entry === Math.fround(wanted));

function entriesText(entries: readonly Entry[], isList: boolean): string {
  const shown = entries
    .slice(0, MOST_ENTRIES_SHOWN)
    .map((entry) => (typeof entry === "number" && !Number.isInteger(entry) ? Number(entry.toPrecision(7)) : entry));
  return isList ? `[${shown.join(", ")}${entries.length > shown.length ? ", ..." : ""}]` : String(shown[0]);
}

/** Applies tests to a node. Of several entries or ports, `when` asks that one passes, and `needs` that all do. */
export class Tester {
  private readonly facts: Facts;
  private readonly neighbours: Neighbours;
  private readonly quantifier: "some" | "every";

  constructor(facts: Facts, neighbours: Neighbours, quantifier: "some" | "every") {
    this.facts = facts;
    this.neighbours = neighbours;
    this.quantifier = quantifier;
  }

  *node(test: NodeTest, node: Node): Generator<Result> {
    if (test.opset) yield result(isWithin(node.opset, test.opset), `opset ${node.opset}`);
    yield* this.attributes(test.attributes ?? {}, node);
    for (const side of ["input", "output"] as const)
      for (const [key, valueTest] of Object.entries(test[`${side}s`] ?? {}))
        yield* this.ports(valueTest, node, side, key);
    if (test.inputCount) yield result(isWithin(node.inputs.length, test.inputCount), `${node.inputs.length} inputs`);
    if (isSet(test.sameRanks)) yield this.agreement(node, "ranks", test.sameRanks);
    if (isSet(test.sameShapes)) yield this.agreement(node, "shapes", test.sameShapes);
  }

  private entries({ values, min, max }: EntryTest, entries: readonly Entry[]): boolean {
    const isWhole = values?.some(
      (one) =>
        Array.isArray(one) && one.length === entries.length && entries.every((entry, i) => isSame(entry, one[i])),
    );
    const passes = (entry: Entry): boolean =>
      (!values || values.some((one) => isSame(entry, one))) && isWithin(entry, { min, max }) !== false;
    return isWhole || entries[this.quantifier](passes);
  }

  private *attributes(tests: AttributeTests, node: Node): Generator<Result> {
    for (const [name, written] of Object.entries(tests)) {
      const test = attributeTestOf(written);
      const attribute = node.attribute(name);
      const value = attribute ? attribute.value : node.signature?.attributes.get(name)?.default;
      const list: unknown[] = Array.isArray(value) ? value : [value];
      const entries = list.every((entry) => typeof entry === "number" || typeof entry === "string") ? list : undefined;
      const found = entries ? `${name} = ${entriesText(entries, Array.isArray(value))}` : name;
      if (isSet(test.stated))
        yield result(test.stated === Boolean(attribute), attribute ? found : `${name} left out`, "attribute");
      if (test.contains) yield result(entries?.join().includes(test.contains), found, "attribute");
      if (test.length) yield result(isWithin(entries?.length, test.length), found, "attribute");
      if (isSet(test.values ?? test.min ?? test.max))
        yield result(entries && this.entries(test, entries), found, "attribute");
    }
  }

  private *ports(test: ValueTest, node: Node, side: "input" | "output", key: string): Generator<Result> {
    const parameters = node.signature?.[`${side}s`] ?? [];
    const nameAt = (index: number): string | undefined => parameterAt(parameters, index)?.name;
    const groups = node[`${side}s`].flatMap((value, i) =>
      value && (key === ANY || key === String(i) || key === nameAt(i))
        ? [[...this.value(test, value, `${side} ${nameAt(i) ?? i}`)]]
        : [],
    );
    // An absent port passes or fails only the test for its presence.
    if (groups.length === 0) yield result(isSet(test.present) ? !test.present : undefined, `no ${side} ${key}`);
    else if (this.quantifier === "every") yield* groups.flat();
    else yield* groups.find((group) => group.every(({ holds }) => holds)) ?? groups[0];
  }

  private *value(test: ValueTest, value: Value, name: string): Generator<Result> {
    const { facts, neighbours } = this;
    const shape = facts.shape(value);
    const flag = (wanted: boolean, is: boolean, what: string, topic?: Result["topic"]): Result =>
      result(wanted === is, `${name} that is ${is ? "" : "not "}${what}`, topic);
    if (isSet(test.present)) yield result(test.present, name);
    if (test.types) {
      const type = profileTypeName(facts.type(value));
      yield result(type === undefined ? undefined : test.types.includes(type), `${name} of type ${type}`);
    }
    if (test.rank) yield result(isWithin(shape?.length, test.rank), `${name} of rank ${shape?.length}`);
    for (const [axis, range] of Object.entries(test.sizes ?? {}))
      yield result(isWithin(shape?.at(+axis), range), `${name} of size ${shape?.at(+axis)} on axis ${axis}`);
    if (isSet(test.fixedShape)) yield flag(test.fixedShape, isStatic(shape), "of a fixed shape", "constant");
    if (isSet(test.constant)) yield flag(test.constant, isConstant(value, facts), "constant", "constant");
    if (isSet(test.stored)) yield flag(test.stored, isStored(value), "stored in the model", "constant");
    if (isSet(test.shared)) yield flag(test.shared, neighbours.readersOf(value).length > 1, "shared");
    const length = isStatic(shape) ? sizeOf(shape) : undefined;
    if (test.length) yield result(isWithin(length, test.length), `${name} of length ${length}`);
    if (isSet(test.values ?? test.min ?? test.max)) {
      const entries = (length ?? 0) <= MOST_ENTRIES_READ ? this.contents(value) : undefined;
      const found = entries ? `${name} = ${entriesText(entries, shape?.length !== 0)}` : name;
      yield result(entries && this.entries(test, entries), found);
    }
    if (test.producer) yield this.neighbour(test.producer, [neighbours.producerOf(value)], `${name} from`);
    if (test.reader) yield this.neighbour(test.reader, neighbours.readersOf(value), `${name} read by`);
  }

  private contents(value: Value): Entry[] | undefined {
    const tensor =
      this.facts.constant(value) ?? (isStored(value) ? unlessRefused(() => value.initializer?.read()) : undefined);
    const data = tensor?.data as ArrayLike<Entry | bigint> | undefined;
    return data && Array.from(data, (entry) => (typeof entry === "bigint" ? Number(entry) : entry));
  }

  private neighbour(test: NeighbourTest, nodes: readonly (Node | undefined)[], relation: string): Result {
    const passes = (node: Node | undefined): boolean =>
      node !== undefined &&
      namesOperator(test, node.operator) &&
      [...this.node(test, node)].every(({ holds }) => holds);
    const match = nodes.find(passes);
    return result(match !== undefined, `${relation} ${(match ?? nodes[0])?.opType ?? "no node"}`);
  }

  private agreement(node: Node, what: "ranks" | "shapes", wanted: boolean): Result {
    const [first, second] = node.is("If") ? node.subgraphs : [];
    const inputs = node.inputs.filter(isSet);
    const pairs = second
      ? first.outputs.map((output, i) => [output, second.outputs[i]])
      : inputs.map((input) => [inputs[0], input]);
    const verdicts = pairs.map((pair) => {
      const [a, b] = pair.map((value) => value && this.facts.shape(value));
      if (!a || !b) return undefined;
      return a.length === b.length && (what === "ranks" || !a.some((size, i) => differ(size, b[i])));
    });
    const agree = verdicts.includes(false) ? false : verdicts.includes(undefined) ? undefined : true;
    const found = `${second ? "branches" : "inputs"} of ${agree ? "equal" : "different"} ${what}`;
    return result(agree === undefined ? undefined : agree === wanted, found);
  }
}

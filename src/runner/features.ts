import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { opIdOf } from "../schema/signature.ts";
import { standardOperators } from "../targets/operator-table.ts";
import type { NodeTest } from "../targets/profile.ts";
import { isConstant, isStored, profileTypeName } from "../targets/value-facts.ts";
import { isFloat } from "../tensor/element-type.ts";
import { numbersOf } from "../tensor/tensor.ts";
import { differ, isStatic } from "../tensor/value-type.ts";

/** What a feature is about. Where several would explain a failure, the earliest in this list is the likeliest cause. */
const TOPICS = ["pattern", "opset", "attribute", "type", "constant", "parameter", "rank", "stated", "size"] as const;

/** One fact about a node that a limit can test: the way to a field of a `NodeTest`, and its value, as JSON. */
export type Feature = string;

type Topic = (typeof TOPICS)[number];
type Parsed = [topic: Topic, path: string[], value: unknown];

const MOST_PORTS = 8;
const LONGEST_LIST = 16;

const feature = (...parts: Parsed): Feature => JSON.stringify(parts);
const parsed = (text: Feature): Parsed => JSON.parse(text);
const exactly = (number: number): object => ({ min: number, max: number });

export const topicOf = (text: Feature): Topic => parsed(text)[0];

/** Whether it is too likely a cause to be left out of a limit: a pattern, or data that is not float32. */
export function isTelling(text: Feature): boolean {
  const [topic, path, value] = parsed(text);
  return topic === "pattern" || (topic === "type" && path[1] === "0" && String(value) !== "float");
}

/** The least likely causes first. */
export const byDoubt = (features: readonly Feature[]): Feature[] =>
  features.toSorted((a, b) => TOPICS.indexOf(topicOf(a)) - TOPICS.indexOf(topicOf(b))).reverse();

/** The operator as a profile names it. */
export function profileNameOf({ domain, opType, signature }: Node): string {
  const isListed = domain !== "" || (signature && standardOperators().includes(opType));
  return isListed ? opIdOf(domain, opType) : `ai.onnx.${opType}`;
}

function* listFeatures(topic: Topic, exact: Topic, path: string[], value: unknown): Generator<Feature> {
  const entries: unknown[] = Array.isArray(value) ? value : [value];
  const isWritable = (entry: unknown): boolean => typeof entry === "string" || Math.abs(entry as number) < 2 ** 53;
  if (entries.length === 0 || entries.length > LONGEST_LIST || !entries.every(isWritable)) return;
  if (entries.some((entry) => (entry as number) <= -1)) yield feature(topic, [...path, "max"], -1);
  if (Array.isArray(value)) yield feature(topic, [...path, "length"], entries.length > 1 ? { min: 2 } : exactly(1));
  yield feature(exact, [...path, "values"], [value]);
}

function* attributeFeatures(node: Node): Generator<Feature> {
  for (const [name, spec] of node.signature?.attributes ?? []) {
    const attribute = node.attribute(name);
    if (attribute || !node.is("Constant"))
      yield feature("stated", ["attributes", name, "stated"], attribute !== undefined);
    if (/^(int|float|string)s?$/.test(attribute?.kind ?? spec.kind) && (attribute ?? spec.default) !== undefined)
      yield* listFeatures("attribute", "attribute", ["attributes", name], attribute?.value ?? spec.default);
  }
}

function* valueFeatures(value: Value, path: string[], facts: Facts): Generator<Feature> {
  const [type, shape] = [profileTypeName(facts.type(value)), facts.shape(value)];
  if (type) yield feature("type", [...path, "types"], [type]);
  yield feature("constant", [...path, "constant"], isConstant(value, facts));
  yield feature("constant", [...path, "stored"], isStored(value));
  if (!shape) return;
  yield feature("rank", [...path, "rank"], exactly(shape.length));
  yield feature("size", [...path, "fixedShape"], isStatic(shape));
  const constant = shape.length <= 1 ? facts.constant(value) : undefined;
  if (constant && constant.type !== "string" && (!isFloat(constant.type) || constant.data.length === 1)) {
    const numbers = numbersOf(constant);
    yield* listFeatures("parameter", "size", path, shape.length > 0 ? numbers : numbers[0]);
  }
  for (const [axis, size] of shape.entries())
    if (typeof size === "number") yield feature("size", [...path, "sizes", String(axis)], exactly(size));
}

function* agreementFeatures({ inputs, hasSubgraphs }: Node, facts: Facts): Generator<Feature> {
  const [first, second] = inputs.map((input) => input && facts.shape(input));
  if (!first || !second || inputs.length > 2 || hasSubgraphs) return;
  const isSameRank = first.length === second.length;
  yield feature("parameter", ["sameRanks"], isSameRank);
  yield feature("rank", ["sameShapes"], isSameRank && !first.some((size, i) => differ(size, second[i])));
}

/** All that a limit can ask of the node itself. Of an operator that we do not know, that is nothing. */
export function featuresOf(node: Node, facts: Facts): Feature[] {
  const { signature } = node;
  if (!signature) return [];
  const features = [feature("opset", ["opset", "min"], signature.since), ...attributeFeatures(node)];
  for (const side of ["inputs", "outputs"] as const) {
    for (let i = 0; i < Math.min(MOST_PORTS, Math.max(node[side].length, signature[side].length)); i++) {
      const [value, path] = [node[side][i], [side, String(i)]];
      if (i > 0) features.push(feature("parameter", [...path, "present"], value !== undefined));
      if (value && (side === "inputs" || node.inputs.length === 0)) features.push(...valueFeatures(value, path, facts));
    }
  }
  return [...features, ...agreementFeatures(node, facts)];
}

/** That an input comes from a node of this operator. */
export const patternFeature = (input: number, producer: Node): Feature =>
  feature("pattern", ["inputs", String(input), "producer"], { operator: profileNameOf(producer) });

/** The test that a node passes if it has all of the features. */
export function nodeTestOf(features: readonly Feature[]): NodeTest | undefined {
  const test: Record<string, unknown> = {};
  for (const [, path, value] of features.map(parsed)) {
    let holder = test;
    for (const key of path.slice(0, -1)) {
      holder[key] ??= {};
      holder = holder[key] as typeof test;
    }
    holder[path.at(-1) as string] = value;
  }
  return features.length > 0 ? test : undefined;
}

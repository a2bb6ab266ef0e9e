import type { Random } from "../../src/verify/probe/samples.ts";
import { modelFromObject, objectFromModel } from "../support/models.ts";

// Single edits of a model, made on its protobuf objects so that nothing of the verifier takes part.

const [FLOAT, INT32, INT64, DOUBLE] = [1, 6, 7, 11];
const STORAGE = {
  [FLOAT]: [Float32Array, "floatData"],
  [INT32]: [Int32Array, "int32Data"],
  [INT64]: [BigInt64Array, "int64Data"],
  [DOUBLE]: [Float64Array, "doubleData"],
};

const pick = <Item>(random: Random, items: readonly Item[]): Item => items[Math.floor(random() * items.length)];

const otherFloat = (random: Random, number: number): number =>
  pick(random, number === 0 ? [1e-6, 1, -1] : [0, -number, number * 1.01, number * 2, number / 1000, number + 1]);

const otherInteger = (random: Random, number: number): number =>
  pick(random, Math.abs(number) > 2 ** 30 ? [3, 40, -1] : [number + 1, number - 1, 2 * number + 2, -number - 1]);

function editTensor(random: Random, tensor): string | undefined {
  const [Storage, field] = STORAGE[tensor.dataType] ?? [];
  if (!Storage) return undefined;
  const typed = (number) => (Storage === BigInt64Array ? BigInt(String(number)) : number);
  const data = tensor.rawData?.length
    ? new Storage(new Uint8Array(tensor.rawData).buffer)
    : Storage.from(tensor[field] ?? [], typed);
  if (data.length === 0) return undefined;
  const start = Math.floor(random() * data.length);
  const end = random() < 0.7 ? start + 1 : data.length;
  const other = tensor.dataType === FLOAT || tensor.dataType === DOUBLE ? otherFloat : otherInteger;
  const before = data[start];
  for (let i = start; i < end; i++) data[i] = typed(other(random, Number(data[i])));
  Object.assign(tensor, { [field]: [], rawData: new Uint8Array(data.buffer) });
  return `elements ${start} to ${end}, ${before} -> ${data[start]}`;
}

function editAttribute(random: Random, attribute): string | undefined {
  if (attribute.t) return editTensor(random, attribute.t);
  const at = Math.floor(random() * (attribute.ints?.length ?? 0));
  if (attribute.type === 1) attribute.f = otherFloat(random, attribute.f ?? 0);
  else if (attribute.type === 2) attribute.i = otherInteger(random, Number(attribute.i ?? 0));
  else if (attribute.ints?.length) attribute.ints[at] = otherInteger(random, Number(attribute.ints[at]));
  else return undefined;
  return `-> ${attribute.type === 1 ? attribute.f : attribute.type === 2 ? attribute.i : attribute.ints}`;
}

/** Swaps two operands, or reads one of the few values before in place of an operand. */
function editOperand(random: Random, nodes, position: number): string | undefined {
  const { input = [] } = nodes[position];
  const earlier = nodes
    .slice(Math.max(0, position - 6), position)
    .flatMap((node) => [...(node.input ?? []), ...node.output]);
  const before = String(input);
  if (input.length === 2 && random() < 0.3) input.reverse();
  else if (input.length > 0 && earlier.length > 0) input[Math.floor(random() * input.length)] = pick(random, earlier);
  return before === String(input) ? undefined : `${before} -> ${input}`;
}

const graphsOf = (graph) => [
  graph,
  ...graph.node.flatMap(({ attribute = [] }) => attribute.flatMap(({ g }) => (g ? graphsOf(g) : []))),
];

/** The model with one constant, weight, attribute or operand changed. The result need not be valid. */
export function mutated(bytes: Uint8Array, random: Random): { bytes: Uint8Array; edit: string } {
  for (;;) {
    const model = objectFromModel(bytes);
    const graphs = graphsOf(model.graph);
    const { node: nodes, initializer = [] } = random() < 0.5 ? graphs[0] : pick(random, graphs);
    const position = Math.floor(random() * nodes.length);
    const [node, weight, choice] = [nodes[position], pick(random, initializer), random()];
    if (!node) continue;
    const attribute = pick(random, node.attribute ?? []);
    let [subject, change] = [`${node.opType} ${node.output}`, undefined];
    if (choice < 0.2 && weight) [subject, change] = [weight.name, editTensor(random, weight)];
    else if (choice < 0.8) change = attribute && editAttribute(random, attribute)?.concat(` in ${attribute.name}`);
    else change = editOperand(random, nodes, position);
    if (change) return { bytes: modelFromObject(model), edit: `${subject}: ${change}` };
  }
}

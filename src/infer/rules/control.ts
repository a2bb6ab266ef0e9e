import type { Graph } from "../../graph/graph.ts";
import type { Value } from "../../graph/value.ts";
import { moreSpecific } from "../../tensor/dimension.ts";
import { isYoungerThan, symbolMark } from "../../tensor/symbol.ts";
import {
  asTensorType,
  type Dim,
  type Dims,
  differ,
  shapesClash,
  staticSizeOf,
  tensorType,
  typeText,
  type ValueType,
} from "../../tensor/value-type.ts";
import { commonFacts } from "../common.ts";
import { reject, shapeText } from "../contradiction.ts";
import { type Fact, factOf, identicalDims, UNKNOWN } from "../fact.ts";
import { axisIn, type FactRules, type RunGraph, type Site } from "../site.ts";
import { commonType, mapDims, mapShapes, shapeWithin, typesClash, withoutShapes } from "../types.ts";
import { itemType } from "./containers.ts";

type Types = readonly (ValueType | undefined)[];

/** Shapes that are still changing after this many passes through a body are given up. */
const MAX_PASSES = 4;

const plainText = (type: ValueType | undefined): string => typeText(withoutShapes(type));

function requireCount(graphName: string, what: string, actual: number, wanted: number): void {
  if (actual !== wanted) reject("subgraph-mismatch", `needs ${wanted} ${what} in its ${graphName}, not ${actual}`);
}

function subgraph(site: Site, name: string, inputCount: number, outputCount: number): Graph {
  const graph = site.node.require("graph", name);
  // Old files list initializers as further inputs.
  if (!graph.inputs[inputCount]?.initializer) requireCount(name, "inputs", graph.inputs.length, inputCount);
  requireCount(name, "outputs", graph.outputs.length, outputCount);
  return graph;
}

function branch(site: Site, run: RunGraph): Fact[] {
  const [taken, otherwise] = ["then_branch", "else_branch"].map((name) =>
    run(subgraph(site, name, 0, site.node.outputs.length), []),
  );
  taken.forEach(({ type }, i) => {
    if (!typesClash(type, otherwise[i].type)) return;
    const [first, second] = [type, otherwise[i].type].map(plainText);
    reject("subgraph-mismatch", `yields ${first} from one branch and ${second} from the other as output ${i + 1}`);
  });
  const condition = site.scalar(0);
  if (condition === undefined) return commonFacts(taken, otherwise);
  return condition ? taken : otherwise;
}

const unwrapped = (type: ValueType | undefined): ValueType | undefined =>
  type?.kind === "optional" ? type.item : type;

/** Keeps the sizes of a loop-carried value that the body does not change. The body may unwrap an optional. */
function widened(state: ValueType | undefined, result: ValueType | undefined): ValueType | undefined {
  if (typesClash(unwrapped(state), unwrapped(result))) {
    reject("subgraph-mismatch", `carries ${plainText(state)} into its body and ${plainText(result)} out of it`);
  }
  const common = shapeWithin(commonType(unwrapped(state), unwrapped(result)));
  return mapShapes(state, () => common);
}

/** Runs a body until the types that it carries hold for every iteration. Its first results are the carried ones. */
function inferToFixedPoint(initial: Types, iterate: (carried: Fact[]) => Fact[]): { carried: Fact[]; rest: Fact[] } {
  let state = initial;
  for (let pass = 1; ; pass++) {
    const results = iterate(state.map(factOf));
    const next = state.map((type, i) => widened(type, results[i].type));
    if (next.every((type, i) => identicalDims(shapeWithin(type), shapeWithin(state[i])))) {
      const carried = next.map((type, i) => {
        const result = results[i].type;
        return result && type?.kind !== result.kind ? UNKNOWN : factOf(type);
      });
      return { carried, rest: results.slice(state.length) };
    }
    state = pass < MAX_PASSES ? next : next.map(withoutShapes);
  }
}

function reshaped(type: ValueType | undefined, change: (shape: Dims) => Dims): Fact {
  const tensor = asTensorType(type);
  return factOf(tensorType(tensor?.element, tensor?.shape && change(tensor.shape)));
}

/** ONNX Runtime passes a loop's counter and condition as vectors to a body that declares them so. */
const wantsVector = (input: Value): boolean => Boolean(asTensorType(input.declared)?.shape?.length);

function loop(site: Site, run: RunGraph): Fact[] {
  const initial = site.inputs.slice(2).map((input) => input?.type);
  const body = subgraph(site, "body", initial.length + 2, Math.max(site.node.outputs.length, initial.length) + 1);
  if (staticSizeOf(site.shape(1)) > 1) reject("shape-mismatch", "needs a condition of one element");
  const counter = factOf(tensorType("int64", wantsVector(body.inputs[0]) ? undefined : []));
  const isScalar = !wantsVector(body.inputs[1]) && (!site.has(1) || site.shape(1)?.length === 0);
  const condition = tensorType("bool", isScalar ? [] : undefined);
  const { carried, rest } = inferToFixedPoint([condition, ...initial], (state) => run(body, [counter, ...state]));
  return [...carried.slice(1), ...rest.map(({ type }) => reshaped(type, (shape) => [undefined, ...shape]))];
}

const sameSize = (a: Dim, b: Dim): Dim =>
  differ(a, b) ? reject("shape-mismatch", `needs inputs of one length, not ${a} and ${b}`) : moreSpecific(a, b);

/** Unlike a Loop, a Scan passes the same shapes in every iteration, so its body's declarations must hold. */
function requireDeclaredShapes(body: Graph, passed: Types): void {
  for (const [i, type] of passed.entries()) {
    const [shape = [], declared = shape] = [type, body.inputs[i].declared].map(shapeWithin);
    if (shapeWithin(type) && shapesClash(shape, declared))
      reject("shape-mismatch", `passes ${shapeText(shape)} to a body that declares ${shapeText(declared)}`);
  }
}

function scan(site: Site, run: RunGraph): Fact[] {
  const { node } = site;
  // Version 8 takes the sequence lengths first, and everything has a batch axis in front.
  const batchRank = site.since < 9 ? 1 : 0;
  const given = site.inputs.slice(batchRank).map((input) => input?.type);
  const stateCount = given.length - node.int("num_scan_inputs");
  if (stateCount < 0 || stateCount >= given.length) {
    reject("invalid-argument", `cannot scan ${node.int("num_scan_inputs")} of ${given.length} inputs`);
  }
  const body = subgraph(site, "body", given.length, Math.max(node.outputs.length, stateCount));
  site.requireLength("scan_input_axes", given.length - stateCount);
  site.requireLength("scan_output_axes", node.outputs.length - stateCount);
  const batch = batchRank ? [given.map((type) => shapeWithin(type)?.[0]).reduce(sameSize)] : [];
  let length: Dim;
  const slices = given.slice(stateCount).map((type, i) =>
    reshaped(type, (shape) => {
      const axis = axisIn(shape.length, node.ints("scan_input_axes")?.[i] ?? batchRank);
      length = sameSize(length, shape[axis]);
      return shape.toSpliced(axis, 1).slice(batchRank);
    }),
  );
  const initial = given.slice(0, stateCount).map((type) => mapShapes(type, (shape) => shape?.slice(batchRank)));
  requireDeclaredShapes(body, [...initial, ...slices.map(({ type }) => type)]);
  const { carried, rest } = inferToFixedPoint(initial, (state) => run(body, [...state, ...slices]));
  const stacked = rest.map(({ type }, i) =>
    reshaped(type, (shape) => {
      const axis = axisIn(shape.length + 1, node.ints("scan_output_axes")?.[i] ?? 0);
      return [...batch, ...shape.toSpliced(axis, 0, length)];
    }),
  );
  return [...carried.map(({ type }) => reshaped(type, (shape) => [...batch, ...shape])), ...stacked];
}

function sequenceMap(site: Site, run: RunGraph): Fact[] {
  const body = subgraph(site, "body", site.inputs.length, site.node.outputs.length);
  const mark = symbolMark();
  const items = site.inputs.map((input) => (input?.tensor ? input : factOf(itemType(input?.type))));
  // A symbol made in the body stands for another size in each item.
  const shared = (dim: Dim): Dim => (typeof dim === "string" && isYoungerThan(dim, mark) ? undefined : dim);
  return run(body, items).map(({ type }) => factOf({ kind: "sequence", item: mapDims(type, shared) }));
}

/** `Inference` relies on each rule running a subgraph last with inputs that hold for every iteration. */
export const controlRules = (): FactRules => ({ If: branch, Loop: loop, Scan: scan, SequenceMap: sequenceMap });

import type { Facts } from "../../graph/facts.ts";
import type { Graph } from "../../graph/graph.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { type Dim, tensorType } from "../../tensor/value-type.ts";
import { inlineGraph } from "../functions/inline.ts";
import { loopOver } from "../functions/loop.ts";
import type { Body } from "../lowering.ts";
import { fixedSize, frontAxis, range } from "../shapes.ts";
import { type Adapter, removed, restate, tooNew } from "./adapter.ts";

const branchesOf = (node: Node): Graph[] => ["then_branch", "else_branch"].map((name) => node.require("graph", name));

/** Before opset 11, inference takes a fixed size of one branch for the size of both. */
function branchesDiffer(node: Node, facts: Facts): boolean {
  const [first, second] = branchesOf(node).map(({ outputs }) => outputs.map((output) => facts.shape(output)));
  const isFixedInOne = (a: Dim, b: Dim): boolean => a !== b && (typeof a === "number" || typeof b === "number");
  return first.some((shape, i) => {
    const other = second[i];
    return (
      shape && other && (shape.length !== other.length || shape.some((size, axis) => isFixedInOne(size, other[axis])))
    );
  });
}

/** Each branch becomes a Loop that runs once or never. What a Loop carries may change its shape in every opset. */
const branchesAsLoops: Body = (op, node) => {
  const branches = branchesOf(node);
  const elements = branches[0].outputs.map((output) => op.elementOf(output));
  if (elements.includes("string")) tooNew(op, "If whose branches give strings of different shapes");
  const isTaken = op.Reshape(node.input(0), []);
  const conditions = [isTaken, op.call("Not", [isTaken])];
  return branches.reduce(
    (initial, branch, i) =>
      loopOver(op, {
        count: op.scalar(1, "int64"),
        condition: conditions[i],
        initial,
        types: elements.map((element) => tensorType(element)),
        step: () => inlineGraph(op, branch, [], elements.length),
      }),
    elements.map((element) => op.scalar(0, element)),
  );
};

const branchShapes: Adapter = {
  operators: ["If"],
  boundary: 11,
  down: {
    applies: (node, facts) => node.hasSubgraphs && branchesDiffer(node, facts),
    body: branchesAsLoops,
  },
};

/** A Loop no longer needs a carried value, so one that nothing reads is added. */
const loopState: Adapter = {
  operators: ["Loop"],
  boundary: 11,
  down: {
    applies: (node) => node.inputs.length < 3,
    body(op, node) {
      const old = node.require("graph", "body");
      const types = [tensorType("int64", []), tensorType("bool", []), tensorType("float32", [])];
      const body = op.subgraph(old.name, types, (inputs) => {
        const [condition, ...scanned] = inlineGraph(op, old, inputs.slice(0, 2), node.outputs.length + 1);
        return [condition, inputs[2], ...scanned];
      });
      const inputs = [node.inputs[0], node.inputs[1], op.scalar(0, "float32")];
      return op.callMany("Loop", inputs, { body }, node.outputs.length + 1).slice(1);
    },
  },
};

/** The number of inputs that a Scan carries from step to step. */
export const stateCount = (node: Node): number => node.inputs.length - node.int("num_scan_inputs");

export function movedAxis(op: Primitives, data: Value, rank: number, from: number, to: number): Value {
  const others = range(rank).filter((axis) => axis !== from);
  return op.Transpose(data, others.toSpliced(to, 0, from));
}

/** The batch axis and `sequence_lens` are removed; the axes to scan and the output directions are new. */
const scanBatch: Adapter = {
  operators: ["Scan"],
  boundary: 9,
  up: {
    body(op, node) {
      const inputs = node.inputs.slice(1).map((_, i) => node.input(i + 1));
      if (node.inputs[0] || !inputs.some((input) => fixedSize(op.facts, input, 0) === 1))
        removed(op, "Scan over a batch of sequences");
      const single = inputs.map((input) => op.Squeeze(input, [0]));
      const outputs = restate(op, node, single, { scan_input_directions: node.ints("directions") });
      return outputs.map((output) => output && op.Unsqueeze(output, [0]));
    },
  },
  down: {
    body(op, node) {
      if (node.ints("scan_output_directions")?.some(Boolean)) tooNew(op, "Scan that prepends to an output");
      const states = stateCount(node);
      const batched = node.inputs.map((_, i) => {
        const [input, axis] = [node.input(i), node.ints("scan_input_axes")?.[i - states]];
        return op.Unsqueeze(axis ? movedAxis(op, input, op.rankOf(input), frontAxis(op, input, axis), 0) : input, [0]);
      });
      const outputs = restate(op, node, [undefined, ...batched], { directions: node.ints("scan_input_directions") });
      return outputs.map((output, i) => {
        const [old, axis] = [node.outputs[i], node.ints("scan_output_axes")?.[i - states]];
        if (!output || !old) return undefined;
        const single = op.Squeeze(output, [0]);
        return axis ? movedAxis(op, single, op.rankOf(old), 0, frontAxis(op, old, axis)) : single;
      });
    },
  },
};

const scanNegativeAxes: Adapter = {
  operators: ["Scan"],
  boundary: 11,
  down: {
    applies: (node) =>
      ["scan_input_axes", "scan_output_axes"].some((name) => node.ints(name)?.some((axis) => axis < 0)),
    body(op, node) {
      const states = stateCount(node);
      const counted = (name: string, ports: Ports): number[] | undefined =>
        node.ints(name)?.map((axis, i) => {
          const port = ports[states + i];
          return port ? frontAxis(op, port, axis) : 0;
        });
      return restate(op, node, node.inputs, {
        scan_input_axes: counted("scan_input_axes", node.inputs),
        scan_output_axes: counted("scan_output_axes", node.outputs),
      });
    },
  },
};

/** A plain tensor or sequence is accepted as an optional that is present, and no input as one that is not. */
const plainOptionals: Adapter = {
  operators: ["OptionalGetElement", "OptionalHasElement"],
  boundary: 18,
  down: {
    applies: ({ inputs: [input] }, facts) => !input || (facts.type(input)?.kind ?? "optional") !== "optional",
    body: (op, node) =>
      node.is("OptionalGetElement") ? node.input(0) : op.scalar(Number(node.inputs[0] !== undefined), "bool"),
  },
};

export const controlAdapters = (): Adapter[] => [branchShapes, loopState, scanBatch, scanNegativeAxes, plainOptionals];

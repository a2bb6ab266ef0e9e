import { refuse } from "../../diagnostics/error.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Graph } from "../../graph/graph.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { zeros } from "../../tensor/tensor.ts";
import { type Dims, isStatic, sameDim, sameDims } from "../../tensor/value-type.ts";
import { inlineGraph, inlinerOf } from "../functions/inline.ts";
import { type Body, type Condition, type Lowering, lowering } from "../lowering.ts";
import { constantInput, fixedShapeOf } from "../parameters.ts";
import { constantNumbers, frontAxis, range, repeated } from "../shapes.ts";
import { unknownSize } from "../versions/adapter.ts";
import { stateCount } from "../versions/control.ts";
import { operandsOf } from "./operands.ts";
import { bodySize, fixedSteps, requireFewSteps } from "./unrolling.ts";

/** Each entry along an axis, which it keeps. */
export const entriesAlong = (op: Primitives, data: Value, axis: number, count: number): Value[] =>
  count === 1 ? [data] : op.Split(data, repeated(1, count), axis, count);

export const concatenated = (op: Primitives, parts: readonly Value[], axis: number): Value =>
  parts.length === 1 ? parts[0] : op.Concat(parts, axis);

/** What each step gave for one output, along a new axis. */
function stacked(
  op: Primitives,
  node: Node,
  output: Value | undefined,
  parts: Value[],
  axis: number,
): Value | undefined {
  if (!output) return undefined;
  if (parts.length === 0) return op.constant(zeros(op.elementOf(output), fixedShapeOf(op, node, output)));
  return concatenated(
    op,
    parts.map((part) => op.Unsqueeze(part, [axis])),
    axis,
  );
}

const scanUnrolled: Body = (op, node) => {
  const [body, carried] = [node.require("graph", "body"), stateCount(node)];
  const inputs = operandsOf(node);
  const axisOf = (i: number): number => frontAxis(op, inputs[carried + i], node.ints("scan_input_axes")?.[i] ?? 0);
  const steps = fixedSteps(node, op.facts) ?? unknownSize("Scan");
  requireFewSteps(node, steps, bodySize(node, op.facts));
  const entries = inputs.slice(carried).map((input, i) => {
    const all =
      steps === 0 ? [] : entriesAlong(op, input, axisOf(i), steps).map((entry) => op.Squeeze(entry, [axisOf(i)]));
    return node.ints("scan_input_directions")?.[i] ? all.reverse() : all;
  });
  const run = inlinerOf(op, body, inputs.length, node.outputs.length);
  let states = inputs.slice(0, carried);
  const yields = range(steps).map((step) => {
    const results = run([...states, ...entries.map((all) => all[step])]);
    states = results.slice(0, carried);
    return results.slice(carried);
  });
  const scanned = node.outputs.slice(carried).map((output, i) => {
    const parts = yields.map((results) => results[i]);
    if (node.ints("scan_output_directions")?.[i]) parts.reverse();
    return stacked(op, node, output, parts, node.ints("scan_output_axes")?.[i] ?? 0);
  });
  return [...states, ...scanned];
};

/** Runtimes stop at a false condition even where the Loop has no first one, so it must be known at each step. */
const loopUnrolled: Body = (op, node) => {
  const body = node.require("graph", "body");
  const [count] = constantInput(op, node, 0) ?? [Infinity];
  let states = node.inputs.slice(2).map((_, i) => node.input(i + 2));
  const run = inlinerOf(op, body, states.length + 2, node.outputs.length + 1);
  const isTrue = (condition: Value): boolean =>
    (constantNumbers(op.facts, condition) ??
      refuse(
        "dynamic-parameter",
        "the end of this Loop depends on its data",
        "export it with a fixed number of steps",
      ))[0] !== 0;
  const [yields, nodesPerStep]: [Value[][], number] = [[], bodySize(node, op.facts)];
  requireFewSteps(node, fixedSteps(node, op.facts) ?? 0, nodesPerStep);
  for (let condition = node.inputs[1] ?? op.scalar(1, "bool"); yields.length < count && isTrue(condition); ) {
    requireFewSteps(node, yields.length + 1, nodesPerStep);
    const [next, ...results] = run([op.scalar(yields.length, "int64"), condition, ...states]);
    yields.push(results.slice(states.length));
    [condition, states] = [next, results.slice(0, states.length)];
  }
  const scanned = node.outputs.slice(states.length).map((output, i) =>
    stacked(
      op,
      node,
      output,
      yields.map((results) => results[i]),
      0,
    ),
  );
  return [...states, ...scanned];
};

function alwaysBroadcast(shapes: readonly Dims[]): boolean {
  const rank = Math.max(...shapes.map(({ length }) => length));
  return range(rank).every((i) => {
    const dims = shapes.flatMap((shape) => (i < shape.length && shape.at(-1 - i) !== 1 ? [shape.at(-1 - i)] : []));
    return dims.length <= 1 || dims.every((dim) => sameDim(dim, dims[0]));
  });
}

/** Whether a node runs for every input. A branch often guards one that does not: an index, a division, a Reshape. */
function cannotFail(node: Node, facts: Facts): boolean {
  if (node.is("Constant")) return true;
  const { elementWise, random, readsFormOnly } = traitsOf(node);
  const inputs = node.inputs.filter((input) => input !== undefined);
  const [types, shapes] = [inputs.map((input) => facts.element(input)), inputs.map((input) => facts.shape(input))];
  if (node.domain !== "" || !node.signature || random || types.some((type) => !type || type === "string")) return false;
  if (node.hasSubgraphs) return node.is("If") && bothBranchesAreSafe.holds(node, facts);
  if (!shapes.every((shape) => shape !== undefined)) return false;
  const isFloatAt = (i: number): boolean => isFloat(types[i] ?? "string");
  if ((node.is("Div") || node.is("Mod")) && !isFloatAt(1) && !constantNumbers(facts, inputs[1])?.every((x) => x > 0))
    return false;
  if (elementWise) return alwaysBroadcast(shapes);
  if (readsFormOnly || node.is("Transpose") || node.is("Softmax")) return true;
  if (node.is("MatMul") && shapes[1].length === 2) return sameDims(shapes[0].slice(-1), shapes[1].slice(0, 1));
  const isFixed = [...inputs, ...node.outputs].every((port) => !port || isStatic(facts.shape(port)));
  return isFixed && inputs.every((input, i) => i === 0 || isFloatAt(i) || facts.constant(input) !== undefined);
}

const branchesOf = (node: Node): Graph[] => ["then_branch", "else_branch"].map((name) => node.require("graph", name));

const bothBranchesAreSafe: Condition = {
  text: "branches that give tensors of the same shapes, and that no input can make fail",
  holds(node, facts) {
    const [first, second] = branchesOf(node);
    return (
      first.outputs.every(
        (output, i) => second.outputs[i] && sameDims(facts.shape(output), facts.shape(second.outputs[i])),
      ) && [...first.nodes(), ...second.nodes()].every((inner) => cannotFail(inner, facts))
    );
  },
};

const ifAsWhere: Body = (op, node) => {
  const condition = op.facts.shape(node.input(0))?.length === 0 ? node.input(0) : op.Reshape(node.input(0), []);
  const [whenTrue, whenFalse] = branchesOf(node).map((branch) => inlineGraph(op, branch, [], node.outputs.length));
  return whenTrue.map((result, i) => op.Where(condition, result, whenFalse[i]));
};

/** Control flow as straight lines of nodes. */
export const controlLowerings = (): Lowering[] => [
  lowering("If", "as both branches and Where", ifAsWhere, { when: bothBranchesAreSafe, since: 1 }),
  lowering("Loop", "step by step", loopUnrolled, { since: 1 }),
  lowering("Scan", "step by step", scanUnrolled, { since: 9 }),
];

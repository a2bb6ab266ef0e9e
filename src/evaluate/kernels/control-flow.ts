import type { Value } from "../../graph/value.ts";
import { integersBetween } from "../../tensor/indices.ts";
import { type Datum, numbersOf, scalarOf, type Tensor, zeros } from "../../tensor/tensor.ts";
import { asTensorType } from "../../tensor/value-type.ts";
import { type Call, invalid, type KernelTable, unsupported } from "../kernel.ts";
import { resolveAxis } from "../loops/axes.ts";
import { soleNumber } from "../loops/elements.ts";
import { asTensor } from "./containers.ts";
import { concatenated, layerAt, section, stacked } from "./slicing.ts";

/** The results of each iteration for one of the body's outputs. */
interface Collected {
  readonly output: Value;
  readonly layers: Tensor[];
}

const isTrue = (datum: Datum | undefined): boolean =>
  soleNumber(asTensor(datum, "the condition"), "the condition") !== 0;

function collect(collected: readonly Collected[], results: readonly Datum[]): void {
  for (const [i, { layers }] of collected.entries()) layers.push(asTensor(results[i], "a scan output"));
}

/** With no iterations, the type and shape are those that the body declares; a size that it leaves open is 0. */
function stackLayers({ resultType }: Call, { output, layers }: Collected, axis: number): Tensor {
  if (layers.length > 0) return stacked(layers, axis);
  const declared = asTensorType(output.declared);
  const type = declared?.element ?? unsupported("a loop with no iterations whose body does not state its output types");
  const shape = declared?.shape?.map((dim) => (typeof dim === "number" ? dim : 0)) ?? [];
  return zeros(resultType(type), shape.toSpliced(resolveAxis(axis, shape.length + 1), 0, 0));
}

function loop(call: Call): Datum[] {
  const body = call.node.require("graph", "body");
  const [tripCount, initialCondition] = [call.optional(0), call.optional(1)];
  const trips = tripCount ? soleNumber(tripCount, "the trip count") : Infinity;
  let carried = call.inputs.slice(2).map((input, i) => input ?? call.tensor(i + 2));
  if (body.outputs.length <= carried.length) invalid(`the body of Loop needs ${carried.length + 1} outputs`);
  const collected = body.outputs.slice(1 + carried.length).map((output): Collected => ({ output, layers: [] }));
  // Without a condition input the standard ignores the body's condition, but ONNX Runtime obeys it, and so do we.
  let condition: Datum = initialCondition ?? scalarOf("bool", 1);
  for (let trip = 0; trip < trips && isTrue(condition); trip++) {
    const results = call.runGraph(body, [scalarOf("int64", trip), condition, ...carried]);
    condition = results[0];
    collect(collected, results.slice(1 + carried.length));
    carried = results.slice(1, 1 + carried.length);
  }
  return [...carried, ...collected.map((entry) => stackLayers(call, entry, 0))];
}

/** Scan without a batch axis. `inputs` are the initial states, then the tensors to scan. */
function scan(call: Call, inputs: readonly Tensor[], directionsName: string): Tensor[] {
  const { node } = call;
  const body = node.require("graph", "body");
  const stateCount = stateCountOf(call, inputs.length);
  const setting = (name: string, index: number): number => node.ints(name)?.[index] ?? 0;
  const scanned = inputs.slice(stateCount).map((x, i) => ({
    x,
    axis: resolveAxis(setting("scan_input_axes", i), x.shape.length),
    isReversed: setting(directionsName, i) !== 0,
  }));
  const length = scanned[0].x.shape[scanned[0].axis];
  if (scanned.some(({ x, axis }) => x.shape[axis] !== length)) invalid("the inputs of Scan differ in length");
  const collected = body.outputs.slice(stateCount).map((output): Collected => ({ output, layers: [] }));
  let states = inputs.slice(0, stateCount);
  for (let step = 0; step < length; step++) {
    const layers = scanned.map(({ x, axis, isReversed }) => layerAt(x, axis, isReversed ? length - 1 - step : step));
    const results = call.runGraph(body, [...states, ...layers]);
    states = states.map((_, i) => asTensor(results[i], "a state of Scan"));
    collect(collected, results.slice(stateCount));
  }
  const outputs = collected.map((entry, i) => {
    if (setting("scan_output_directions", i)) entry.layers.reverse();
    return stackLayers(call, entry, setting("scan_output_axes", i));
  });
  return [...states, ...outputs];
}

function stateCountOf({ node }: Call, inputCount: number): number {
  const scanCount = node.int("num_scan_inputs");
  if (scanCount < 1 || scanCount > inputCount) invalid(`Scan cannot scan ${scanCount} of ${inputCount} inputs`);
  return inputCount - scanCount;
}

/** Scan-8 runs once for each entry of a leading batch axis. Outputs past an entry's own length are zeros. */
function batchedScan(call: Call): Tensor[] {
  const inputs = call.inputs.slice(1).map((_, i) => call.tensor(i + 1));
  const stateCount = stateCountOf(call, inputs.length);
  const [batches, longest] = inputs[stateCount].shape;
  const listed = call.optional(0);
  const lengths = listed ? numbersOf(listed) : integersBetween(0, batches).fill(longest);
  const fits = ({ shape }: Tensor, i: number): boolean =>
    shape[0] === batches && (i < stateCount || shape[1] === longest);
  if (
    lengths.length !== batches ||
    !lengths.every((length) => length >= 0 && length <= longest) ||
    !inputs.every(fits)
  ) {
    invalid("the inputs of Scan differ in batch size or length");
  }
  if (batches === 0) unsupported("Scan-8 on an empty batch");
  const runs = lengths.map((length, batch) => {
    const entries = inputs.map((x) => layerAt(x, 0, batch));
    const trimmed = entries.map((x, i) => (i < stateCount ? x : section(x, 0, 0, length)));
    return scan(call, trimmed, "directions").map((y, i) =>
      i < stateCount ? y : concatenated([y, zeros(y.type, y.shape.with(0, longest - length))], 0),
    );
  });
  return runs[0].map((_, output) =>
    stacked(
      runs.map((run) => run[output]),
      0,
    ),
  );
}

export const controlFlowKernels: KernelTable = {
  If: ({ node, inputs, runGraph }) =>
    runGraph(node.require("graph", isTrue(inputs[0]) ? "then_branch" : "else_branch"), []),

  Loop: loop,

  Scan(call) {
    if (call.node.opset < 9) return batchedScan(call);
    const inputs = call.inputs.map((_, i) => call.tensor(i));
    return scan(call, inputs, "scan_input_directions");
  },
};

import type { ElementType } from "../../tensor/element-type.ts";
import { integersBetween } from "../../tensor/indices.ts";
import { type Tensor, tensorOf } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable } from "../kernel.ts";
import { resolveAxes, resolveAxis } from "../loops/axes.ts";
import { broadcastStrides, forEachPair } from "../loops/broadcast.ts";
import { float64Copy, narrowed, reshaped } from "../loops/elements.ts";
import { Lanes } from "../loops/lanes.ts";
import type { RunVisitor } from "../loops/strides.ts";
import { requestedType } from "./cast.ts";
import { extremePositions, largestOf, sumOf, sumOfSquares } from "./reductions.ts";

function shift(lane: Float64Array, amount: number): void {
  for (let i = 0; i < lane.length; i++) lane[i] -= amount;
}

function divide(lane: Float64Array, divisor: number): void {
  for (let i = 0; i < lane.length; i++) lane[i] /= divisor;
}

/** Subtracts the mean and returns it. The second pass removes what rounding left of it. */
function centre(lane: Float64Array): number {
  const mean = sumOf(lane) / lane.length;
  shift(lane, mean);
  shift(lane, sumOf(lane) / lane.length);
  return mean;
}

/** Divides by the root of the mean square plus `epsilon`, and returns that root. */
function normalize(lane: Float64Array, epsilon: number): number {
  const root = Math.sqrt(sumOfSquares(lane) / lane.length + epsilon);
  divide(lane, root);
  return root;
}

export function softmax(lane: Float64Array): void {
  const largest = largestOf(lane);
  for (let i = 0; i < lane.length; i++) lane[i] = Math.exp(lane[i] - largest);
  divide(lane, sumOf(lane));
}

export function logSoftmax(lane: Float64Array): void {
  shift(lane, largestOf(lane));
  shift(lane, Math.log(lane.reduce((sum, x) => sum + Math.exp(x), 0)));
}

function lanesFromAxis({ node, tensor }: Call): Lanes {
  const rank = tensor(0).shape.length;
  return new Lanes(tensor(0), integersBetween(resolveAxis(node.int("axis"), rank), rank));
}

/** Before opset 13 the Softmax family works on all the axes from `axis` on, and since then on that one alone. */
function softmaxLanes(call: Call): Lanes {
  const x = call.tensor(0);
  return call.node.opset < 13
    ? lanesFromAxis(call)
    : new Lanes(x, [resolveAxis(call.node.int("axis"), x.shape.length)]);
}

/** Overwrites a float64 tensor with `wide * scale + bias`, and rounds that to `type`. */
function affine(wide: Tensor, scale: Tensor, bias: Tensor | undefined, type: ElementType): Tensor {
  const data = wide.data as Float64Array;
  const factors = float64Copy(scale).data;
  const forEachRunOf = (operand: Tensor, visit: RunVisitor): void => {
    broadcastStrides(operand.shape, wide.shape);
    forEachPair(wide.shape, wide, operand, visit);
  };
  forEachRunOf(scale, (start, count, _at, _step, from, step) => {
    for (let i = 0; i < count; i++) data[start + i] *= factors[from + i * step];
  });
  if (!bias) return narrowed(wide, type);
  const offsets = float64Copy(bias).data;
  forEachRunOf(bias, (start, count, _at, _step, from, step) => {
    for (let i = 0; i < count; i++) data[start + i] += offsets[from + i * step];
  });
  return narrowed(wide, type);
}

export const normalizationKernels: KernelTable = {
  Softmax: (call) => softmaxLanes(call).map(call.tensor(0).type, softmax),
  LogSoftmax: (call) => softmaxLanes(call).map(call.tensor(0).type, logSoftmax),

  Hardmax(call) {
    const lanes = softmaxLanes(call);
    if (lanes.length === 0) return call.tensor(0);
    const positions = extremePositions(lanes, "largest", false);
    return lanes.map(call.tensor(0).type, (lane, i) => {
      lane.fill(0)[positions[i]] = 1;
    });
  },

  LayerNormalization(call) {
    const [lanes, epsilon] = [lanesFromAxis(call), call.node.float("epsilon")];
    const means: number[] = [];
    const inverseDeviations: number[] = [];
    const normalized = lanes.map("float64", (lane) => {
      means.push(centre(lane));
      inverseDeviations.push(1 / normalize(lane, epsilon));
    });
    // An empty lane has no statistics.
    const statistic = (values: readonly number[]): Tensor =>
      tensorOf(requestedType(call, "stash_type"), lanes.keptShape, lanes.length > 0 ? values : nans(lanes.count));
    const y = affine(normalized, call.tensor(1), call.optional(2), call.tensor(0).type);
    return call.node.outputs.length > 1 ? [y, statistic(means), statistic(inverseDeviations)] : y;
  },

  RMSNormalization(call) {
    const [scale, epsilon] = [call.tensor(1), call.node.float("epsilon")];
    const normalized = lanesFromAxis(call).map("float64", (lane) => normalize(lane, epsilon));
    return affine(normalized, scale, undefined, scale.type);
  },

  GroupNormalization({ node, tensor }) {
    const [x, groups, epsilon] = [tensor(0), node.int("num_groups"), node.float("epsilon")];
    const [batch, channels, ...spatial] = x.shape;
    if (groups < 1 || channels % groups !== 0) invalid(`shape [${x.shape}] does not have ${groups} groups of channels`);
    const grouped = reshaped(x, [batch, groups, channels / groups, ...spatial]);
    const normalized = new Lanes(grouped, integersBetween(2, grouped.shape.length)).map("float64", (lane) => {
      centre(lane);
      normalize(lane, epsilon);
    });
    // Version 18 has a scale and a bias for each group, and later ones for each channel.
    const shape = [groups, node.opset < 21 ? 1 : channels / groups, ...spatial.map(() => 1)];
    return reshaped(affine(normalized, reshaped(tensor(1), shape), reshaped(tensor(2), shape), x.type), x.shape);
  },

  MeanVarianceNormalization({ node, tensor }) {
    const x = tensor(0);
    const listed = node.require("ints", "axes");
    const axes = listed.length > 0 ? resolveAxes(listed, x.shape.length) : integersBetween(0, x.shape.length);
    return new Lanes(x, axes).map(x.type, (lane) => {
      centre(lane);
      // The standard adds this float32 to the deviation, which keeps a constant lane at 0.
      divide(lane, Math.sqrt(sumOfSquares(lane) / lane.length) + Math.fround(1e-9));
    });
  },
};

const nans = (count: number): Float32Array => new Float32Array(count).fill(NaN);

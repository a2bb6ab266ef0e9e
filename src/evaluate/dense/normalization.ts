import { blank, type NumberArray, sizeOf, type Tensor, tensorOf } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable, unsupported } from "../kernel.ts";
import { resolveAxis } from "../loops/axes.ts";
import { Lanes } from "../loops/lanes.ts";
import { standardizeWithSimd } from "../simd/elementwise.ts";
import { numbersIn, requireRank } from "./operands.ts";

interface Moments {
  readonly mean: NumberArray;
  readonly variance: NumberArray;
}

/** The moments of `groups` groups, to which runs of `run` elements belong in turn. Two passes avoid cancellation. */
function momentsOf(data: NumberArray, groups: number, run: number): Moments {
  const mean = new Float64Array(groups);
  const variance = new Float64Array(groups);
  for (const sums of [mean, variance]) {
    for (let start = 0; start < data.length; start += run) {
      const group = (start / run) % groups;
      const center = mean[group];
      let sum = sums[group];
      if (sums === mean) for (let i = start; i < start + run; i++) sum += data[i];
      else for (let i = start; i < start + run; i++) sum += (data[i] - center) * (data[i] - center);
      sums[group] = sum;
    }
    for (let group = 0; group < groups; group++) sums[group] /= data.length / groups;
  }
  return { mean, variance };
}

function channelValues(call: Call, index: number, channels: number): NumberArray {
  const tensor = call.tensor(index);
  if (tensor.data.length !== channels) {
    invalid(`input ${index + 1} must have a value for each of ${channels} channels, not shape [${tensor.shape}]`);
  }
  return numbersIn(tensor);
}

/** Standardises the first input with the moments, then applies the scale and the bias that follow it. */
function standardize(call: Call, { mean, variance }: Moments, channels: number, run: number): Tensor {
  const x = call.tensor(0);
  const scale = channelValues(call, 1, channels);
  const bias = channelValues(call, 2, channels);
  const epsilon = call.node.float("epsilon");
  const result = blank(x.type, x.shape);
  const source = numbersIn(x);
  const target = numbersIn(result);
  if (source.length === 0) return result;
  if (standardizeWithSimd(source, target, run, { mean, variance, scale, bias, epsilon })) return result;
  for (let start = 0, index = 0; start < source.length; start += run, index++) {
    const [group, channel] = [index % mean.length, index % channels];
    const factor = scale[channel] / Math.sqrt(variance[group] + epsilon);
    for (let i = start; i < start + run; i++) target[i] = (source[i] - mean[group]) * factor + bias[channel];
  }
  return result;
}

function batchNormalization(call: Call): Tensor | Tensor[] {
  const { node } = call;
  const x = call.tensor(0);
  requireRank("X", x, 1, Infinity);
  const firstPooledAxis = node.int("spatial", 1) ? 2 : x.shape.length;
  const channels = sizeOf(x.shape.slice(1, firstPooledAxis));
  const run = sizeOf(x.shape.slice(firstPooledAxis));
  const stored = { mean: channelValues(call, 3, channels), variance: channelValues(call, 4, channels) };
  const isTraining = node.opset >= 14 ? node.int("training_mode") !== 0 : node.outputs.slice(1).some(Boolean);
  if (!isTraining) return standardize(call, stored, channels, run);
  if (node.outputs.slice(3).some(Boolean)) unsupported("the saved statistics of BatchNormalization");

  const current = momentsOf(numbersIn(x), channels, run);
  const momentum = node.float("momentum");
  const running = (previous: Tensor, values: NumberArray): Tensor => {
    const blend = (value: number, i: number): number => numbersIn(previous)[i] * momentum + value * (1 - momentum);
    return tensorOf(previous.type, previous.shape, values.map(blend));
  };
  return [
    standardize(call, current, channels, run),
    running(call.tensor(3), current.mean),
    running(call.tensor(4), current.variance),
  ];
}

function instanceNormalization(call: Call): Tensor {
  const x = call.tensor(0);
  requireRank("the input", x, 2, Infinity);
  const [batch, channels, ...extents] = x.shape;
  const run = sizeOf(extents);
  return standardize(call, momentsOf(numbersIn(x), batch * channels, run), channels, run);
}

function lpNormalization(call: Call): Tensor {
  const x = call.tensor(0);
  const p = call.node.int("p");
  if (p !== 1 && p !== 2) unsupported(`LpNormalization with p = ${p}`);
  return new Lanes(x, [resolveAxis(call.node.int("axis"), x.shape.length)]).map(x.type, (line) => {
    let sum = 0;
    for (const value of line) sum += p === 1 ? Math.abs(value) : value * value;
    const norm = p === 1 ? sum : Math.sqrt(sum);
    for (let i = 0; i < line.length; i++) line[i] = norm === 0 ? 0 : line[i] / norm;
  });
}

function localResponseNormalization(call: Call): Tensor {
  const { node } = call;
  const x = call.tensor(0);
  requireRank("X", x, 2, Infinity);
  const size = node.int("size");
  if (size < 1) invalid(`size must be positive, not ${size}`);
  const [alpha, beta, bias] = [node.float("alpha"), node.float("beta"), node.float("bias")];
  const before = Math.floor((size - 1) / 2);
  return new Lanes(x, [1]).map(x.type, (line) => {
    const squares = line.map((value) => value * value);
    for (let channel = 0; channel < line.length; channel++) {
      const end = Math.min(line.length, channel - before + size);
      let sum = 0;
      for (let i = Math.max(0, channel - before); i < end; i++) sum += squares[i];
      line[channel] /= (bias + (alpha / size) * sum) ** beta;
    }
  });
}

export const channelNormalizationKernels: KernelTable = {
  BatchNormalization: batchNormalization,
  InstanceNormalization: instanceNormalization,
  LpNormalization: lpNormalization,
  LRN: localResponseNormalization,
};

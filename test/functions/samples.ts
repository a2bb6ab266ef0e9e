import type { Example, ExampleInput } from "../../src/lowerings/functions/definition.ts";
import { type ElementType, isFloat, isUnsigned } from "../../src/tensor/element-type.ts";
import type { Random } from "./random.ts";

export interface SampleInput extends ExampleInput {
  /** Where the fed values lie; about -4 to 4 if absent. */
  readonly range?: readonly [low: number, high: number];
  /** Exactly what is fed. */
  readonly fed?: readonly number[];
}

export interface Sample extends Example {
  readonly inputs: readonly (SampleInput | undefined)[];
}

export type Sampler = (random: Random, opset: number, element: ElementType) => Sample;

/** Integers that are either stored or fed. */
function parameter(random: Random, shape: number[], values: number[], element: ElementType = "int64"): SampleInput {
  return random.flag() ? { shape, element, contents: values } : { shape, element, fed: values };
}

const elementwise =
  (choices: Record<string, readonly (number | string)[]> = {}): Sampler =>
  (random) => ({
    inputs: [{ shape: random.shape(0) }],
    settings: Object.fromEntries(
      Object.entries(choices).map(([name, all]) => [name, random.pick([undefined, ...all])]),
    ),
  });

const broadcasting: Sampler = (random) => {
  const shape = random.shape(1);
  return { inputs: [{ shape }, { shape: random.within(shape) }] };
};

const reduction =
  (range?: SampleInput["range"]): Sampler =>
  (random, opset) => {
    const shape = random.shape(1);
    const axes = random.pick([
      undefined,
      random.axes(shape.length, opset >= 11),
      random.axes(shape.length, opset >= 11),
    ]);
    const listed = axes ?? random.maybe([]);
    return {
      inputs: [{ shape, range }, listed && parameter(random, [listed.length], listed)],
      settings: { axes, keepdims: random.maybe(0), noop_with_empty_axes: random.maybe(1) },
    };
  };

const softmax: Sampler = (random, opset) => {
  const shape = random.shape(2);
  const axis = opset < 11 ? random.integer(0, shape.length - 1) : random.axis(shape.length);
  return { inputs: [{ shape }], settings: { axis: random.maybe(axis) } };
};

const normalization: Sampler = (random) => {
  const shape = [...random.shape(0, 3), 8];
  const scale = { shape: random.within(shape) };
  return {
    inputs: [{ shape }, scale, random.maybe(scale)],
    settings: { axis: random.maybe(random.axis(shape.length)), epsilon: random.maybe(0.1) },
    outputCount: random.integer(1, 3),
  };
};

const loss =
  (range?: SampleInput["range"]): Sampler =>
  (random) => {
    const [batch, ...rest] = [random.integer(2, 4), ...random.shape(0, 2)];
    const ignored = random.pick([undefined, 1, -100]);
    const size = rest.reduce((product, extent) => product * extent, batch);
    const fed = Array.from({ length: size }, (_, i) => (i === 0 ? 2 : random.pick([0, 1, 2, 3, ignored ?? 0])));
    const labels: SampleInput = { shape: [batch, ...rest], element: random.pick(["int32", "int64"]), fed };
    return {
      inputs: [{ shape: [batch, 4, ...rest], range }, labels, random.maybe({ shape: [4], range: [0.5, 2] })],
      settings: { ignore_index: ignored, reduction: random.pick([undefined, "none", "sum"]) },
      outputCount: random.integer(1, 2),
    };
  };

const window: Sampler = (random, _, element) => ({
  inputs: [parameter(random, [], [random.integer(2, 20)], element)],
  settings: { periodic: random.maybe(0), output_datatype: random.pick([undefined, "float16", "float64"]) },
});

/** One generator of valid nodes for each operator outside the attention family. */
export const SAMPLERS: Record<string, Sampler> = {
  AffineGrid(random) {
    const [batch, rank] = [random.integer(1, 3), random.integer(2, 3)];
    const size = [batch, 3, ...Array.from({ length: rank }, () => random.integer(2, 5))];
    return {
      inputs: [{ shape: [batch, rank, rank + 1] }, parameter(random, [size.length], size)],
      settings: { align_corners: random.maybe(1) },
    };
  },
  Bernoulli: (random) => ({
    inputs: [{ shape: [6], fed: [0, 1, 1, 0, 1, 0] }],
    settings: { seed: random.maybe(3), dtype: random.pick([undefined, "bool", "int32"]) },
  }),
  BlackmanWindow: window,
  CastLike: (random) => ({
    inputs: [
      { shape: random.shape(0), range: [0, 1.9] },
      { shape: [1], element: random.pick(["float16", "float32", "int32", "bool"]) },
    ],
  }),
  Celu: elementwise({ alpha: [0.1, 2, -2, 30] }),
  CenterCropPad(random) {
    const shape = random.shape(1).map((size) => size + 1);
    const axes = random.maybe(random.axes(shape.length));
    const wanted = (axes ?? shape).map(() => random.integer(1, 8));
    return {
      inputs: [{ shape }, parameter(random, [wanted.length], wanted, random.pick(["int32", "int64"]))],
      settings: { axes },
    };
  },
  Clip: (random) => ({
    inputs: [{ shape: random.shape(1) }, random.maybe({ shape: [] }), random.maybe({ shape: [] })],
    settings: { min: random.maybe(-1.5), max: random.maybe(2) },
  }),
  DepthToSpace: (random) => ({
    inputs: [{ shape: [random.integer(1, 2), 36, random.integer(1, 3), 2] }],
    settings: { blocksize: random.integer(1, 3), mode: random.maybe("CRD") },
  }),
  DynamicQuantizeLinear: (random) => ({
    inputs: [{ shape: random.shape(1), range: random.pick([undefined, [0, 0], [1, 9], [-9, -1]]) }],
  }),
  Elu: elementwise({ alpha: [0.3, -2, 50] }),
  Gelu: elementwise({ approximate: ["tanh"] }),
  GreaterOrEqual: broadcasting,
  GroupNormalization(random, opset) {
    const groups = random.integer(1, 3);
    const channels = groups * random.integer(4, 5);
    const scale = { shape: [opset < 21 ? groups : channels] };
    return {
      inputs: [{ shape: [random.integer(1, 2), channels, ...random.shape(0, 2)] }, scale, scale],
      settings: { num_groups: groups, epsilon: random.maybe(0.1) },
    };
  },
  HammingWindow: window,
  HannWindow: window,
  HardSigmoid: elementwise({ alpha: [0.5, -0.3], beta: [0, 0.6] }),
  HardSwish: elementwise(),
  LayerNormalization: normalization,
  LeakyRelu: elementwise({ alpha: [0.2, -1, 3] }),
  LessOrEqual: broadcasting,
  LogSoftmax: softmax,
  MeanVarianceNormalization(random, opset) {
    const shape = random.shape(4).map((size) => size + 3);
    return { inputs: [{ shape }], settings: { axes: random.maybe(random.axes(4, opset >= 13)) } };
  },
  Mish: elementwise(),
  NegativeLogLikelihoodLoss: loss([-4, 0]),
  PRelu(random, opset, element) {
    const shape = random.shape(2);
    return opset < 7
      ? { inputs: [{ shape }, { shape: [random.pick([1, shape[1]])] }] }
      : broadcasting(random, opset, element);
  },
  Range(random, _, element) {
    const delta = random.pick(isFloat(element) ? [0.25, -1.5, 3] : [1, -2, 3]);
    const bounds = [random.integer(-9, 9), random.integer(-9, 9), delta];
    const isStored = random.flag();
    return {
      inputs: bounds.map((bound) => (isStored ? { shape: [], contents: [bound] } : { shape: [], fed: [bound] })),
    };
  },
  ReduceL1: reduction(),
  ReduceL2: reduction(),
  ReduceLogSum: reduction([1, 9]),
  ReduceLogSumExp: reduction(),
  ReduceSumSquare: reduction(),
  Relu: elementwise(),
  RMSNormalization: normalization,
  Selu: elementwise({ alpha: [0.5, 9], gamma: [2] }),
  Shrink: (random, opset, element) =>
    elementwise({ lambd: [1, 1.5, 2.3], bias: isUnsigned(element) ? [0.7, 1] : [0.7, 1, -1.5, 3] })(
      random,
      opset,
      element,
    ),
  Softmax: softmax,
  SoftmaxCrossEntropyLoss: loss(),
  Softplus: elementwise(),
  Softsign: elementwise(),
  SpaceToDepth: (random) => ({
    inputs: [{ shape: [random.integer(1, 2), random.integer(1, 3), 6, 12] }],
    settings: { blocksize: random.integer(1, 3), mode: random.maybe("CRD") },
  }),
  SwiGLU(random) {
    const shape = random.shape(0);
    return { inputs: [{ shape }, { shape }], settings: { alpha: random.maybe(1.702) } };
  },
  Swish: elementwise({ alpha: [0.5, 1.702] }),
  ThresholdedRelu: elementwise({ alpha: [0.3, -1] }),
};

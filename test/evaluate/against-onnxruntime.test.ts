import { expect, it } from "vitest";
import { numbersOf, scalarOf, type Tensor, tensorOf, vectorOf } from "../../src/tensor/tensor.ts";
import { modelFromText } from "../support/models.ts";
import { runInOnnxruntime } from "../support/onnxruntime.ts";
import { counting, evaluate, expectClose, floats, type Inputs, longs, modelText, scattered } from "./harness.ts";

type Case = [opset: number, nodes: string, inputs: Inputs];

const x = scattered(2, 3, 4);
const image = scattered(2, 4, 2, 6);
const labels = tensorOf("int64", [2, 4], [0, 2, 1, 1, 2, 0, 0, 1]);
const pairs = tensorOf("int64", [2, 2], [1, -1, 0, 1]);
const integers = { a: vectorOf("int32", [7, -7, 7, -7, 2e9]), b: vectorOf("int32", [2, 2, -3, -3, 2e9]) };
const words = (list: string): string[] => list.split(" ");

const SCAN_BODY = "body = step (float[] s, float[] e) => (float[] t, float[] o) { t = Add(s, e) o = Mul(t, e) }";

const CASES: Case[] = [
  ...words(
    "Abs Asinh Atan Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish LeakyRelu Mish Neg Reciprocal " +
      "Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Tanh ThresholdedRelu Log Sqrt Acos Acosh Asin " +
      'Atanh Transpose Flatten NonZero Trilu Trilu<upper=0> Shape<start=-2> Size Gelu<approximate="tanh">',
  ).map((operator): Case => [20, `y = ${operator}(x)`, { x }]),
  ...words("Add Sub Mul Div Max Min Sum Mean Less Greater Equal LessOrEqual GreaterOrEqual PRelu Mod<fmod=1>").map(
    (operator): Case => [18, `y = ${operator}(x, b)`, { x, b: scattered(3, 1) }],
  ),
  ...words("Add Sub Mul Div Mod Mod<fmod=1> Max Min BitwiseAnd BitwiseOr BitwiseXor").map(
    (operator): Case => [18, `y = ${operator}(a, b)`, integers],
  ),
  ...words("L1 L2 LogSumExp Max Mean Min Prod Sum SumSquare").flatMap((kind): Case[] => [
    [11, `y = Reduce${kind}<axes=[0, -1], keepdims=0>(x)`, { x }],
    [18, `y = Reduce${kind}(x, axes)`, { x, axes: longs(1) }],
    [18, `y = Reduce${kind}(x)`, { x }],
  ]),
  ...words("Softmax LogSoftmax Hardmax ArgMax ArgMin").flatMap((operator): Case[] => [
    [11, `y = ${operator}(x)`, { x }],
    [13, `y = ${operator}(x)`, { x }],
    [13, `y = ${operator}<axis=1>(x)`, { x }],
  ]),
  ...words("constant reflect edge wrap").map(
    (mode): Case => [19, `y = Pad<mode="${mode}">(x, pads)`, { x, pads: longs(0, 2, 1, 1, 0, 3) }],
  ),
  ...words("none add mul max min").map(
    (name): Case => [18, `y = ScatterND<reduction="${name}">(x, pairs, u)`, { x, pairs, u: counting(2, 4) }],
  ),
  ...words("none sum mean").map(
    (name): Case => [
      13,
      `y, y1 = SoftmaxCrossEntropyLoss<reduction="${name}", ignore_index=1>(x, labels, w)`,
      { x, labels, w: floats(0.2, 1, 3) },
    ],
  ),
  [13, "y = NegativeLogLikelihoodLoss(x, labels)", { x, labels }],
  [7, "y = Pad<pads=[0, 1, -1, 0, 0, 2], value=1.5>(x)", { x }],
  [18, "y = Pad(x, pads, , axes)", { x, pads: longs(1, -2), axes: longs(-1) }],
  [18, "y = CenterCropPad<axes=[1, 2]>(x, sizes)", { x, sizes: longs(6, 1) }],
  [7, "y = Clip<min=-1.0, max=0.5>(x)", { x }],
  [13, "y = Clip(x, , high)", { x, high: scalarOf("float32", 1) }],
  [9, "y = Slice<starts=[1, -3], ends=[1000, -1], axes=[1, 2]>(x)", { x }],
  [13, "y = Slice(x, s, e, a, t)", { x, s: longs(-1, 0), e: longs(-99, 9), a: longs(2, 1), t: longs(-3, 2) }],
  [11, "y, y1 = Split<axis=2, split=[1, 3]>(x)", { x }],
  [18, "y, y1 = Split<axis=1, num_outputs=2>(x)", { x }],
  [13, "y = Concat<axis=1>(x, b, x)", { x, b: counting(2, 1, 4) }],
  [13, "y = Reshape(x, shape)", { x, shape: longs(0, -1, 2) }],
  [11, "u = Unsqueeze<axes=[-1, 0]>(x) y = Squeeze<axes=[0]>(u)", { x }],
  [13, "y = Expand(b, shape)", { b: counting(3, 1), shape: longs(2, 1, 4) }],
  [13, "y = Tile(x, repeats)", { x, repeats: longs(2, 1, 3) }],
  [13, "y = Gather<axis=1>(x, pairs)", { x, pairs }],
  [13, "y = GatherElements<axis=1>(b, pairs)", { b: counting(2, 3), pairs }],
  [13, "y = GatherND(x, pairs)", { x, pairs }],
  [13, "y = GatherND<batch_dims=1>(x, pairs)", { x, pairs }],
  [13, "y = ScatterElements<axis=1>(b, pairs, u)", { b: counting(2, 3), pairs, u: scattered(2, 2) }],
  [11, "y = OneHot<axis=1>(pairs, depth, values)", { pairs, depth: longs(3), values: floats(2, 5) }],
  [9, "y, y1 = TopK<k=2, axis=1>(x)", { x }],
  [11, "y, y1 = TopK<largest=0>(x, k)", { x, k: longs(3) }],
  [11, "y, y1, y2, y3 = Unique<sorted=0>(b)", { b: floats(2, 1, 1, 3, 2, 1) }],
  [11, "y, y1, y2, y3 = Unique<axis=1>(b)", { b: tensorOf("float32", [2, 3], [1, 0, 1, 2, 5, 2]) }],
  [11, "y = Compress<axis=2>(x, c)", { x, c: vectorOf("bool", [0, 1, 1]) }],
  [14, "y = CumSum<exclusive=1, reverse=1>(x, axis)", { x, axis: scalarOf("int64", 1) }],
  [16, "c = Less(x, b) y = Where(c, x, b)", { x, b: scattered(4) }],
  [13, "y = DepthToSpace<blocksize=2>(image) y1 = SpaceToDepth<blocksize=2>(image)", { image }],
  [13, 'y = DepthToSpace<blocksize=2, mode="CRD">(b)', { b: counting(1, 8, 1, 2) }],
  [10, "y = ReverseSequence(x, lengths)", { x, lengths: longs(2, 1, 2) }],
  [9, "y = EyeLike<k=-1, dtype=7>(b)", { b: counting(3, 4) }],
  [17, "y, y1, y2 = LayerNormalization<axis=1>(x, s, b)", { x, s: scattered(3, 4), b: counting(3, 4) }],
  [23, "y = RMSNormalization(x, s)", { x, s: scattered(4) }],
  [21, "y = GroupNormalization<num_groups=2>(image, s, b)", { image, s: scattered(4), b: counting(4) }],
  [13, "y = MeanVarianceNormalization<axes=[0, 2, 3]>(image)", { image }],
  [17, "y = HannWindow(n) y1 = HammingWindow<periodic=0>(n) y2 = BlackmanWindow(n)", { n: scalarOf("int64", 7) }],
  [11, "s = SplitToSequence<axis=1, keepdims=0>(x) e = SequenceErase(s) y = ConcatFromSequence<axis=0>(e)", { x }],
  [
    16,
    `y, y1 = Scan<num_scan_inputs=1, scan_input_axes=[1], scan_input_directions=[1], scan_output_axes=[-1],
      ${SCAN_BODY}>(s0, x)`,
    { s0: counting(2, 4), x },
  ],
  [8, `y, y1 = Scan<num_scan_inputs=1, ${SCAN_BODY}>(n, s0, x)`, { n: longs(3, 2), s0: counting(2, 4), x }],
];

it.each(CASES)("opset %i: %s", async (opset, nodes, inputs) => {
  const expected = Object.values(await runInOnnxruntime(modelFromText(modelText(opset, nodes, inputs)), inputs));
  const actual = evaluate(opset, nodes, inputs);
  expect(actual.map(({ type, shape }) => [type, shape])).toEqual(expected.map(({ type, shape }) => [type, shape]));
  for (const [i, tensor] of actual.entries()) {
    const tolerance = tensor.type === "float32" ? 1e-5 : 0;
    expectClose(tensor, numbersOf(expected[i] as Tensor), tolerance, tolerance);
  }
});

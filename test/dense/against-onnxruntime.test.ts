import { expect, it } from "vitest";
import type { ElementType } from "../../src/tensor/element-type.ts";
import { numbersOf, scalarOf, type Tensor, tensorOf, vectorOf } from "../../src/tensor/tensor.ts";
import {
  counting,
  evaluate,
  expectClose,
  floats,
  type Inputs,
  longs,
  modelText,
  scattered,
} from "../evaluate/harness.ts";
import { modelFromText } from "../support/models.ts";
import { runInOnnxruntime } from "../support/onnxruntime.ts";

type Case = [opset: number, nodes: string, inputs: Inputs];

const scaled = (type: ElementType, factor: number, ...shape: number[]): Tensor =>
  tensorOf(
    type,
    shape,
    numbersOf(scattered(...shape)).map((value) => factor * value),
  );
const small = (...shape: number[]): Tensor => scaled("float32", 0.3, ...shape);

const x = scattered(2, 4, 5, 6);
const regions = tensorOf("float32", [2, 4], [0.3, 1.1, 4.6, 3.9, -2, 2, 7.5, 2.4]);
const bytes = { a: scaled("uint8", 40, 1, 2, 4, 5), za: scalarOf("uint8", 120), zb: scalarOf("uint8", 131) };
const scales = { sa: scalarOf("float32", 0.02), sb: scalarOf("float32", 0.013), sc: scalarOf("float32", 0.11) };
const heads = { q: small(2, 4, 3, 4), k: small(2, 2, 3, 4), v: small(2, 2, 3, 5) };

const recurrent = (gates: number): Inputs => ({
  x: small(3, 2, 4),
  w: small(2, 3 * gates, 4),
  r: small(2, 3 * gates, 3),
  b: small(2, 6 * gates),
  n: vectorOf("int32", [3, 2]),
  h: small(2, 2, 3),
});
const BOTH_WAYS = 'hidden_size=3, direction="bidirectional"';

const PRODUCTS: Case[] = [
  [13, "y = MatMul(a, b)", { a: scattered(2, 1, 3, 4), b: scattered(3, 4, 2) }],
  [13, "y = MatMul(a, b) y1 = MatMul(b, a) y2 = MatMul(a, a)", { a: scattered(4), b: scattered(2, 4, 4) }],
  [
    13,
    "y = Gemm<transA=1, transB=1, alpha=0.5, beta=2.0>(a, b, c)",
    { a: small(4, 3), b: small(2, 4), c: small(3, 1) },
  ],
  [12, 'y = Einsum<equation="...ij,jk,ka">(a, b, c)', { a: small(2, 3, 4), b: small(4, 2), c: small(2, 5) }],
  [12, 'y = Einsum<equation="iij->ji">(a) y1 = Einsum<equation="ijk->">(a)', { a: small(3, 3, 2) }],
  [11, "y = Det(a)", { a: small(2, 4, 4) }],
];

const WINDOWS: Case[] = [
  [
    11,
    "y = Conv<group=2, pads=[1,0,2,1], strides=[2,1], dilations=[1,2]>(x, w, b)",
    { x, w: small(6, 2, 3, 2), b: small(6) },
  ],
  [11, 'y = Conv<auto_pad="SAME_LOWER", strides=[2]>(x, w)', { x: small(1, 2, 7), w: small(3, 2, 4) }],
  [11, "y = Conv<pads=[1,1,1,1]>(x, w)", { x: scaled("float32", 0.1, 2, 8, 13, 11), w: small(18, 8, 3, 3) }],
  [
    11,
    "y = ConvTranspose<group=2, strides=[2,3], pads=[1,0,0,2], output_padding=[1,1]>(x, w)",
    { x, w: small(4, 3, 3, 3) },
  ],
  [10, "y = ConvTranspose<strides=[2,2], output_shape=[10,12]>(x, w)", { x, w: small(4, 1, 3, 3) }],
  [18, "y = Col2Im<pads=[1,0,1,0], strides=[2,1]>(c, s, b)", { c: small(2, 12, 12), s: longs(5, 5), b: longs(3, 2) }],
  [12, "y, y1 = MaxPool<kernel_shape=[2,3], strides=[2,2], pads=[1,1,1,1], ceil_mode=1, storage_order=1>(x)", { x }],
  [12, "y = MaxPool<kernel_shape=[2,2], pads=[1,1,1,1], dilations=[2,1]>(x)", { x: scaled("int8", 40, 1, 2, 4, 4) }],
  [
    19,
    "y = AveragePool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1], ceil_mode=1, count_include_pad=1>(x)",
    { x },
  ],
  [11, 'y = AveragePool<kernel_shape=[2,3], auto_pad="SAME_UPPER">(x)', { x }],
  [
    18,
    "y = LpPool<kernel_shape=[2,2], p=3>(x) y1 = GlobalLpPool(x) y2 = GlobalMaxPool(x) y3 = GlobalAveragePool(x)",
    { x },
  ],
  [
    12,
    "m, i = MaxPool<kernel_shape=[1,2], strides=[1,2]>(x) y = MaxUnpool<kernel_shape=[1,2], strides=[1,2]>(m, i)",
    { x },
  ],
  [
    15,
    "y = BatchNormalization(x, s, s, s, v) y1 = InstanceNormalization(x, s, v)",
    { x, s: small(4), v: floats(1, 2, 3, 4) },
  ],
  [
    15,
    "y, y1, y2 = BatchNormalization<training_mode=1>(x, s, s, m, v)",
    { x, s: small(4), m: small(4), v: counting(4) },
  ],
  [13, "y = LRN<size=3, alpha=0.5>(x) y1 = LpNormalization<axis=1, p=1>(x) y2 = LpNormalization(x)", { x }],
];

const resizeTo = (attributes: string): Case => [
  19,
  `y = Resize<${attributes}>(x, "", "", s)`,
  { x, s: longs(2, 4, 8, 4) },
];

const SAMPLING: Case[] = [
  [9, 'y = Upsample<mode="linear">(x, s)', { x, s: floats(1, 1, 2, 1.5) }],
  [10, "y = Resize(x, s)", { x, s: floats(1, 1, 1.7, 0.7) }],
  [
    19,
    'y = Resize<mode="linear", coordinate_transformation_mode="half_pixel_symmetric">(x, "", s)',
    { x, s: floats(1, 1, 1.7, 0.6) },
  ],
  [
    13,
    'y = Resize<mode="linear", coordinate_transformation_mode="tf_crop_and_resize", extrapolation_value=9.0>(x, r, "", s)',
    { x, r: floats(0, 0, -0.2, 0.1, 1, 1, 0.9, 1.3), s: longs(2, 4, 4, 7) },
  ],
  [18, 'y = Resize<axes=[3, 2], keep_aspect_ratio_policy="not_larger">(x, "", "", s)', { x, s: longs(12, 20) }],
  resizeTo('nearest_mode="round_prefer_ceil"'),
  resizeTo('mode="cubic", exclude_outside=1, cubic_coeff_a=-0.5'),
  resizeTo('mode="linear", coordinate_transformation_mode="align_corners"'),
  resizeTo('mode="linear", antialias=1'),
  ...["nearest", "bilinear", "bicubic"].flatMap((mode) =>
    ["zeros", "border", "reflection"].map(
      (padding, i): Case => [
        16,
        `y = GridSample<mode="${mode}", padding_mode="${padding}", align_corners=${i % 2}>(x, g)`,
        { x, g: scaled("float32", 0.5, 2, 3, 3, 2) },
      ],
    ),
  ),
  [20, "y = AffineGrid(t, s) y1 = AffineGrid<align_corners=1>(t, s)", { t: small(2, 3, 4), s: longs(2, 1, 2, 3, 4) }],
  [
    19,
    'y = DeformConv<offset_group=2>(x, w, o, "", m)',
    { x, w: small(3, 4, 2, 2), o: small(2, 16, 4, 5), m: small(2, 8, 4, 5) },
  ],
  [10, "y = RoiAlign<output_height=2, output_width=3>(x, regions, i)", { x, regions, i: longs(1, 0) }],
  [16, 'y = RoiAlign<mode="max", sampling_ratio=2, output_height=2>(x, regions, i)', { x, regions, i: longs(1, 0) }],
  [13, "y = MaxRoiPool<pooled_shape=[2,3]>(x, r)", { x, r: tensorOf("float32", [1, 5], [1, 0.6, 1, 7, 3.5]) }],
  [
    11,
    "y = NonMaxSuppression(b, s, n, t)",
    { b: scattered(2, 9, 4), s: scattered(2, 2, 9), n: longs(5), t: floats(0.2) },
  ],
];

const SEQUENCES: Case[] = [
  [14, `y, y1 = RNN<${BOTH_WAYS}, clip=0.8>(x, w, r, b, n, h)`, recurrent(1)],
  [
    14,
    `y, y1 = GRU<${BOTH_WAYS}>(x, w, r, b, n, h) y2 = GRU<${BOTH_WAYS}, linear_before_reset=1>(x, w, r, b)`,
    recurrent(3),
  ],
  [14, `y, y1, y2 = LSTM<${BOTH_WAYS}>(x, w, r, b, n, h, h, p)`, { ...recurrent(4), p: small(2, 9) }],
  [17, "y = DFT(s) y1 = DFT<inverse=1, axis=2>(s)", { s: small(1, 12, 7, 2) }],
  [17, "y = STFT(s, step, w)", { s: small(2, 20, 1), step: scalarOf("int64", 3), w: small(6) }],
  [
    17,
    "y = MelWeightMatrix(bands, length, rate, low, high)",
    {
      bands: scalarOf("int64", 8),
      length: scalarOf("int64", 64),
      rate: scalarOf("int64", 16000),
      low: scalarOf("float32", 100),
      high: scalarOf("float32", 7000),
    },
  ],
  [23, "y = Attention<is_causal=1>(q, k, v) y1 = Attention<scale=0.3>(q, k, v, m)", { ...heads, m: small(3, 3) }],
  [23, 'y, y1, y2 = Attention(q, k, v, "", k, v)', heads],
  [
    23,
    "y = RotaryEmbedding<interleaved=1, rotary_embedding_dim=4>(x, c, s, p)",
    { x: small(1, 2, 3, 6), c: small(5, 2), s: scattered(5, 2), p: tensorOf("int64", [1, 3], [4, 0, 2]) },
  ],
];

const QUANTIZED: Case[] = [
  [
    13,
    "y = QuantizeLinear(x, s, z) y1 = DequantizeLinear(y, s, z)",
    { x, s: floats(0.01, 0.1, 1, 2), z: scaled("int8", 9, 4) },
  ],
  [
    21,
    "y = QuantizeLinear<axis=1, block_size=2>(x, s, z)",
    { x: small(2, 5), s: small(2, 3), z: scaled("int8", 9, 2, 3) },
  ],
  [11, "y, y1, y2 = DynamicQuantizeLinear(x)", { x }],
  [10, "y = MatMulInteger(a, b, za, zb)", { ...bytes, b: scaled("uint8", 40, 5, 3) }],
  [10, "y = ConvInteger<pads=[1,1,1,1]>(a, b, za, zb)", { ...bytes, b: scaled("uint8", 40, 3, 2, 2, 2) }],
  [10, "y = QLinearMatMul(a, sa, za, b, sb, zb, sc, za)", { ...bytes, ...scales, b: scaled("uint8", 40, 5, 3) }],
  [
    10,
    "y = QLinearConv(a, sa, za, b, sb, zb, sc, za, c)",
    {
      ...bytes,
      ...scales,
      b: scaled("uint8", 40, 2, 2, 2, 2),
      sb: floats(0.01, 0.02),
      c: vectorOf("int32", [900, -70]),
    },
  ],
];

/** Large enough for WebAssembly, with sizes that fill no panel or strip. */
const image = small(2, 6, 29, 31);
const LARGE: Case[] = [
  [11, "y = Conv<group=6, pads=[2,1,2,1], strides=[2,1]>(x, w, b)", { x: image, w: small(6, 1, 5, 3), b: small(6) }],
  [11, "y = Conv<group=2, pads=[1,1,1,1]>(x, w, b)", { x: image, w: small(14, 3, 3, 3), b: small(14) }],
  [11, "y = Conv<strides=[1,2]>(x, w, b)", { x: image, w: small(53, 6, 1, 1), b: small(53) }],
  [11, "y = ConvTranspose<group=3, strides=[2,1]>(x, w, b)", { x: image, w: small(6, 2, 3, 2), b: small(6) }],
  [13, "y = MatMul(x, w)", { x: image, w: small(6, 31, 13) }],
];

it.each([...LARGE, ...PRODUCTS, ...WINDOWS, ...SAMPLING, ...SEQUENCES, ...QUANTIZED])(
  "opset %i: %s",
  async (...model) => {
    const witnessed = await runInOnnxruntime(modelFromText(modelText(...model)), model[2]);
    const ours = evaluate(...model);
    for (const [index, theirs] of (Object.values(witnessed) as Tensor[]).entries()) {
      expect(ours[index]).toMatchObject({ type: theirs.type, shape: theirs.shape });
      expectClose(ours[index], numbersOf(theirs), 2e-5, 2e-5);
    }
  },
);

import { sizeOf } from "../../src/tensor/tensor.ts";
import { ints } from "../support/index.ts";

// The pieces that random graphs are made of. Each reads the float tensor `x` of rank 3 and writes the float tensor `y`.
// `v` is the graph's own input: a piece that jumps, such as Round, reads that, so that no rounding error can tip it.
// Every other name is the piece's own.

/**
 * `write` gets the opset, an `axis` from -3 to 2, a `flag` of 0 or 1, and `pick`, which chooses among its arguments.
 * The next piece reads `y` if it has rank 3, which `endsChain` denies.
 */
const piece = (name, since, write, endsChain = false) => ({ name, since, write, endsChain });

const last = (name, since, write) => piece(name, since, write, true);

const floats = (name, shape) => {
  const values = Array.from({ length: sizeOf(shape) }, (_, i) => (((i * 7) % 11) - 4.5) / 4);
  return `${name} = Constant <value = float[${shape}] {${values}}> ()`;
};

const scalar = (name, type, value) => `${name} = Constant <value = ${type} {${value}}> ()`;

/** A call whose axes are an input from opset `since` on. */
function withAxes(opset, since, result, opType, data, axes, settings = []) {
  const all = opset < since ? [...settings, `axes = [${axes}]`] : settings;
  const call = `${result} = ${opType} ${all.length > 0 ? `<${all}>` : ""}`;
  return opset < since ? `${call} (${data})` : `${ints(`${result}_axes`, axes)} ${call} (${data}, ${result}_axes)`;
}

/** `wide` has the sizes of the data, and a new axis of that length at `axis`. */
const widened = (opset, axis, length, data = "x") =>
  `${withAxes(opset, 13, "thin", "Unsqueeze", data, [axis])}
  ${floats("factors", [length, ...new Array(3 - axis).fill(1)])} wide = Mul(thin, factors)`;

/** ONNX Runtime skips a negative axis when it reduces an empty tensor, so reductions count from the front. */
const front = (axis) => (axis + 3) % 3;

const ACTIVATIONS = {
  Relu: 9,
  Elu: 9,
  Selu: 9,
  Softplus: 9,
  Softsign: 9,
  HardSigmoid: 9,
  HardSwish: 14,
  Mish: 18,
  Gelu: 20,
};

const REDUCTIONS = ["Sum", "Mean", "Max", "Prod", "L1", "L2", "SumSquare", "LogSumExp"];

export const PIECES = [
  ...Object.entries(ACTIVATIONS).map(([opType, since]) => piece(opType, since, () => `y = ${opType}(x)`)),
  ...["Softmax", "LogSoftmax"].map((opType) =>
    piece(opType, 9, ({ axis, opset }) => `y = ${opType} <axis = ${opset < 11 ? front(axis) : axis}> (x)`),
  ),
  ...REDUCTIONS.map((kind) =>
    last(`Reduce${kind}`, 11, ({ opset, axis, flag }) =>
      withAxes(opset, kind === "Sum" ? 13 : 18, "y", `Reduce${kind}`, "x", [front(axis)], [`keepdims = ${flag}`]),
    ),
  ),
  piece("Hardmax", 11, ({ axis }) => `y = Hardmax <axis = ${axis}> (v)`),
  piece("Round and Sign", 11, () => "whole = Round(v) signs = Sign(v) y = Add(whole, signs)"),
  piece("Clip", 11, () => `${scalar("high", "float", 0.5)} y = Clip(x, , high)`),
  piece("Max", 9, () => `${floats("bound", [1])} y = Max(x, bound)`),
  piece("Where", 12, () => `${scalar("zero", "float", 0)} above = GreaterOrEqual(v, zero) y = Where(above, v, zero)`),
  piece("Trilu", 14, ({ flag }) => `y = Trilu <upper = ${flag}> (x)`),
  piece(
    "CumSum",
    11,
    ({ axis, flag }) => `${scalar("along", "int64", axis)} y = CumSum <reverse = ${flag}> (x, along)`,
  ),
  piece("Gather", 11, ({ axis }) => `${ints("places", [-1, 0])} y = Gather <axis = ${axis}> (x, places)`),
  last(
    "If",
    11,
    () =>
      `${scalar("zero", "float", 0)} total = ReduceSum <keepdims = 0> (v) isPositive = Less(zero, total)
    y = If (isPositive) <then_branch = t () => (float[] a) { a = Softplus(v) }, else_branch = e () => (float[] b) { b = Flatten(v) }>`,
  ),
  piece("Transpose", 9, () => "y = Transpose <perm = [2, 0, 1]> (x)"),
  piece("Reshape", 14, ({ pick }) => {
    const order = pick([0, 2, 1], [2, 0, 1], [1, 0, 2]);
    return `sizes = Shape(x) ${ints("order", order)} shape = Gather(sizes, order) y = Reshape <allowzero = 1> (x, shape)`;
  }),
  piece(
    "Flatten and back",
    14,
    ({ axis }) => `rows = Flatten <axis = ${axis}> (x) sizes = Shape(x) y = Reshape <allowzero = 1> (rows, sizes)`,
  ),
  piece("Split", 11, ({ axis, opset }) => {
    const count = opset < 18 ? "" : ", num_outputs = 2";
    return `sines = Sin(x) both = Concat <axis = ${axis}> (x, sines) first, y = Split <axis = ${axis}${count}> (both)`;
  }),
  piece("uneven Split", 18, ({ axis }) => `first, y = Split <axis = ${axis}, num_outputs = 2> (x)`),
  piece("Slice", 11, ({ axis, pick }) => {
    const [start, end, step] = pick([1, 99, 1], [0, -1, 2], [-1, -99, -1]);
    return `${ints("from", [start])} ${ints("to", [end])} ${ints("along", [axis])} ${ints("by", [step])} y = Slice(x, from, to, along, by)`;
  }),
  piece(
    "Pad",
    19,
    ({ axis, pick }) =>
      `${ints("pads", [1, 2])} ${ints("along", [axis])} y = Pad <mode = "${pick("constant", "edge", "wrap")}"> (x, pads, , along)`,
  ),
  piece("CenterCropPad", 18, ({ axis }) => `${ints("size", [2])} y = CenterCropPad <axes = [${axis}]> (x, size)`),
  piece(
    "Expand",
    9,
    () =>
      `sizes = Shape(x) ones = ConstantOfShape <value = float[1] {1}> (sizes) same = Expand(x, sizes) y = Add(same, ones)`,
  ),
  last(
    "Einsum",
    12,
    ({ pick }) =>
      `y = Einsum <equation = "${pick("abc,abc->a", "abc,dbc->ad", "abc,abd->acd", "abc,dec->abde", "...c,...c->...")}"> (x, x)`,
  ),
  last(
    "ArgMax",
    12,
    ({ axis, flag }) =>
      `places = ArgMax <axis = ${front(axis)}, select_last_index = ${flag}> (v) y = Cast <to = 1> (places)`,
  ),
  last(
    "Range",
    11,
    ({ axis }) =>
      `sizes = Shape(x) ${scalar("along", "int64", axis)} ${scalar("one", "int64", 1)} size = Gather(sizes, along)
    places = Range(one, size, one) y = Cast <to = 1> (places)`,
  ),
  last(
    "GatherND",
    12,
    ({ opset }) =>
      `${widened(opset, 0, 3)} ${withAxes(opset, 13, "deep", "Unsqueeze", "wide", [0])}
    tuples = Constant <value = int64[2,2] {0, 1, -1, -1}> () y = GatherND(deep, tuples)`,
  ),
  last(
    "GatherND in batches",
    12,
    ({ opset }) =>
      `${widened(opset, 3, 3, "v")} tuples = ArgMax <axis = 3> (wide) y = GatherND <batch_dims = 3> (wide, tuples)`,
  ),
  last(
    "LayerNormalization's statistics",
    17,
    ({ opset }) => `${widened(opset, 3, 4)} ${floats("gain", [4])} normalized, y = LayerNormalization(wide, gain)`,
  ),
  piece("MeanVarianceNormalization", 13, ({ axis }) => `y = MeanVarianceNormalization <axes = [${front(axis)}]> (v)`),
  ...[
    ["LayerNormalization", 17],
    ["RMSNormalization", 23],
  ].map(([opType, since]) =>
    last(
      opType,
      since,
      ({ opset, pick }) =>
        `${widened(opset, 3, 4)} ${floats("gain", [4])} y = ${opType} <axis = ${pick(-1, 3, 2)}, epsilon = 0.01> (wide, gain)`,
    ),
  ),
  last(
    "GroupNormalization",
    21,
    ({ opset }) =>
      `${widened(opset, 1, 4)} ${floats("gain", [4])} y = GroupNormalization <num_groups = 2, epsilon = 0.01> (wide, gain, gain)`,
  ),
  last(
    "DepthToSpace",
    11,
    ({ opset, pick }) =>
      `${widened(opset, 1, 8)} y = DepthToSpace <blocksize = 2, mode = "${pick("CRD", "DCR")}"> (wide)`,
  ),
  last(
    "SpaceToDepth",
    9,
    ({ opset }) =>
      `${widened(opset, 1, 2)} ${ints("times", [1, 1, 2, 2])} even = Tile(wide, times) y = SpaceToDepth <blocksize = 2> (even)`,
  ),
  last(
    "pool",
    19,
    ({ opset, flag, pick }) =>
      `${widened(opset, 1, 2)} y = ${pick("MaxPool", "AveragePool")} <kernel_shape = [2, 2], strides = [2, 1], pads = [1, 1, 1, 1], ceil_mode = ${flag}> (wide)`,
  ),
  last(
    "Resize",
    13,
    ({ opset, pick }) =>
      `${widened(opset, 1, 2)} scales = Constant <value = float[4] {1, 1, 2, ${pick(1.5, 3)}}> () y = Resize <mode = "${pick("nearest", "linear")}"> (wide, , scales)`,
  ),
  last(
    "GridSample",
    16,
    ({ opset, flag }) => `${widened(opset, 3, 2)} y = GridSample <align_corners = ${flag}> (thin, wide)`,
  ),
  last(
    "Attention",
    23,
    ({ opset, flag }) =>
      `${widened(opset, 3, 4)} query = Concat <axis = 1> (wide, wide) keys = Cos(wide) y = Attention <is_causal = ${flag}> (query, keys, wide)`,
  ),
  last(
    "packed Attention",
    23,
    ({ opset }) =>
      `${widened(opset, 3, 8)} ${withAxes(opset, 13, "packed", "ReduceSum", "wide", [2], ["keepdims = 0"])} keys = Cos(packed)
    y = Attention <q_num_heads = 2, kv_num_heads = 2> (keys, keys, packed)`,
  ),
  last(
    "RotaryEmbedding",
    23,
    ({ opset, flag }) =>
      `${widened(opset, 3, 4)} ${withAxes(opset, 13, "sums", "ReduceSum", "thin", [1], ["keepdims = 0"])} ${floats("rates", [2])}
    angles = Mul(sums, rates) cosines = Cos(angles) sines = Sin(angles) y = RotaryEmbedding <interleaved = ${flag}> (wide, cosines, sines)`,
  ),
  last(
    "SoftmaxCrossEntropyLoss",
    13,
    ({ opset, pick }) =>
      `${widened(opset, 1, 3, "v")} labels = ArgMin <axis = 1, keepdims = 0> (wide) y = SoftmaxCrossEntropyLoss <reduction = "${pick("none", "sum")}"> (wide, labels)`,
  ),
  last(
    "per-channel quantisation",
    13,
    ({ opset }) =>
      `${widened(opset, 1, 2, "v")} steps = Constant <value = float[2] {0.25, 0.03125}> () zeros = Constant <value = int8[2] {3, -7}> ()
    levels = QuantizeLinear(wide, steps, zeros) y = DequantizeLinear(levels, steps, zeros)`,
  ),
];

import { readdirSync, readFileSync } from "node:fs";
import { dataFileOf, externalModel } from "../node/external-model.ts";
import { parseModel } from "../support/encode-text.ts";
import { modelFromObject, modelFromText } from "../support/models.ts";

const header = (opset: number): string => `<ir_version: 10, opset_import: ["": ${opset}, "local": 1]>`;
const localHeader = '<domain: "local", opset_import: ["": 18, "local": 1]>';

const STRUCTURES = [
  `${header(18)} g (bool c, float[2,3] x) => (float[2,3] y) {
    h = Softplus(x)
    y = If(c) <then_branch = a () => (float[2,3] p) { p = Mish(h) },
      else_branch = b () => (float[2,3] q) <float k = {2}> { t = Mul(x, k) q = Elu<alpha = 0.5>(t) }> }`,
  `${header(17)} g (float[3] x) => (float[3] y, float[N,3] all) <int64 n = {3}, bool go = {1}> {
    y, all = Loop(n, go, x) <body = b (int64 i, bool c, float[3] s) => (bool d, float[3] t, float[3] u) {
      d = Less(i, n) t = HardSwish(s) u = Add(t, x) }> }`,
  `${header(16)} g (float[2] s, float[3,2] x) => (float[2] y, float[3,2] all) {
    y, all = Scan(s, x) <num_scan_inputs = 1, scan_input_axes = [0], body = b (float[2] a, float[2] e) =>
      (float[2] t, float[2] u) { t = Add(a, e) u = Softsign(t) }> }`,
  `${header(18)} g (float[N,3] x) => (float[N,3] y, float[N,3] z) {
    y = local.Outer<slope = 0.3>(x) z, w = local.Inner(x, y) }
  ${localHeader} Outer <slope> (a) => (b) { b = local.Inner<alpha: float = @slope>(a) }
  ${localHeader} Inner <alpha: float = 0.2> (a, low) => (b, c) {
    t = LeakyRelu<alpha: float = @alpha>(a) b = Relu(t) c = Neg(a) }`,
  `${header(18)} g (bool c, float[3] x) => (float[3] y) { y = local.Pick:first<k = float[1] {2}, axis = 0>(c, x) }
  <domain: "local", overload: "first", opset_import: ["": 18]> Pick <k, axis> (c, a) => (b) {
    k = Constant<value: tensor = @k>()
    b = If(c) <then_branch = t () => (float[3] p) { p = Softmax<axis: int = @axis>(a) },
      else_branch = e () => (float[3] q) { q = Mul(a, k) }> }`,
  `${header(18)} g (bool c) => (float y) { y = local.Outer<k = 2.0>(c) }
  ${localHeader} Outer <k> (c) => (b) {
    b = local.Either<k = 5.0, branch = t () => (float p) { p = Constant<value_float: float = @k>() }>(c) }
  ${localHeader} Either <k, branch> (c) => (b) { b = If(c) <then_branch: graph = @branch, else_branch: graph = @branch> }`,
  `${header(18)} g (float[4,2] x) => (float[4,2] y, int64 n, seq(float[]) s) <int64 at = {1}> {
    parts = SplitToSequence<axis = 0>(x) e = SequenceAt(parts, at) n = SequenceLength(parts)
    s = SequenceMap(parts) <body = b (float[1,2] a) => (float[1,2] r) { r = Add(a, e) }>
    y = ConcatFromSequence<axis = 0>(s) }`,
  `${header(18)} g (float[2] x) => (float[2] y, bool b, optional(float[2]) none) {
    o = Optional(x) b = OptionalHasElement(o) y = OptionalGetElement(o) none = Optional<type: type_proto = float[2]>() }`,
  `${header(21)} g (float[2] x) => (float[2] y, string[2] s, uint64[2] v) <double[2] d = {1.5, -2}, uint64[2] u = {1, 7},
    float16[2] h = {15360, 0}, string[2] t = {"a", "b"}, int8[2] i = {-1, 3}> {
    a = CastLike(d, x) b = CastLike(h, x) c = Cast<to = 1>(i) y = Sum(x, a, b, c) s = Identity(t) v = Add(u, u) }`,
  `${header(17)} g (float[N,1,3,3] x) => (float[N,2] y) <float[2,1,1,1] w = {1, 2}, float[2] s = {3, 4}, float[1] k = {2},
    int64[8] p = {0, 0, 1, 1, 0, 0, 1, 1}, int64[2] a = {2, 3}, float[2,2] m = {1, 2, 3, 4}> {
    q = Pad(x, p) c = Conv(q, w) n = BatchNormalization(c, s, s, s, s) d = Div(n, k) t = Identity(d) r = GlobalMaxPool(t)
    f = Squeeze(r, a) u = Transpose(m) h = MatMul(f, u) e = Add(h, s) y = Dropout(e) }`,
  `${header(17)} g (float[N,6] x) => (float[N,2] y) <int64[1] a = {1}, int64[1] e = {5}, int64[1] z = {3}, bool go = {1}> {
    p = Slice(x, a, e, a) q = Slice(p, a, z, a) s = Shape(q) t = Transpose(q) u = Transpose<perm = [1, 0]>(t)
    v = Unsqueeze(u, a) w = Reshape(v, s) c = Cast<to = 11>(w) d = Cast<to = 1>(c)
    y = If(go) <then_branch = b () => (float[N,2] m) <float k = {2}> { n = Neg(k) m = Mul(d, n) },
      else_branch = f () => (float[N,2] o) { o = Identity(d) }> }`,
];

/** Opset, inputs, constants and nodes. The result is `y`. */
const OPERATORS: readonly [number, string, string, string][] = [
  [17, "float[2,4] x, float[4] s", "", "y, m = LayerNormalization<axis = -1, epsilon = 0.001>(x, s, s)"],
  [21, "float[1,4,2] x, float[4] s", "", "y = GroupNormalization<num_groups = 2>(x, s, s)"],
  [23, "float[N,4] x, float[4] s", "", 'h = RMSNormalization<axis = 1>(x, s) y = Gelu<approximate = "tanh">(h)'],
  [23, "float[1,2,8] x", "", "y = Attention<q_num_heads = 2, kv_num_heads = 2, is_causal = 1>(x, x, x)"],
  [23, "float[1,2,3,4] x, float[1,3,2] c", "", "y = RotaryEmbedding<interleaved = 1>(x, c, c)"],
  [13, "float[2,3] x", "int64[2] t = {0, 2}", 'y = SoftmaxCrossEntropyLoss<reduction = "sum", ignore_index = 1>(x, t)'],
  [18, "float[2,3] x", "int64[1] a = {1}", "h = ReduceL2<keepdims = 0>(x, a) y = ReduceLogSumExp(h)"],
  [13, "float[2,3] x", "", "h = MeanVarianceNormalization<axes = [0]>(x) y = LogSoftmax<axis = 0>(h)"],
  [18, "float[4,3] x", "int64[2] s = {2, 5}", "y = CenterCropPad<axes = [0, 1]>(x, s)"],
  [20, "float[1,2,3] x", "int64[4] s = {1, 1, 2, 2}", "y = AffineGrid<align_corners = 1>(x, s)"],
  [17, "float[4] x", "int64 n = {4}", "w = HannWindow<periodic = 0>(n) y = Mul(x, w)"],
  [11, "float[3] x", "float a = {0}, float b = {3}, float d = {1}", "r = Range(a, b, d) y = Clip(r, a, d)"],
  [19, "float[1,2,4,4] x, float[2,1,2,2] w", "", "y = Conv<group = 2, pads = [1, 0, 1, 0], strides = [2, 1]>(x, w)"],
  [11, "float[1,1,2,2] x", "", "y = ConvTranspose<strides = [2, 2], output_padding = [1, 1]>(x, x)"],
  [19, "float[1,1,4,4] x", "", "h = AveragePool<kernel_shape = [2, 2], ceil_mode = 1>(x) y = GlobalMaxPool(h)"],
  [12, "float[1,1,4] x", "", "y, i = MaxPool<kernel_shape = [2], dilations = [2], pads = [1, 1]>(x)"],
  [19, "float[1,1,2,2] x", "float[4] s = {1, 1, 2, 1.5}", 'y = Resize<mode = "linear">(x, , s)'],
  [9, "float[1,1,2,2] x", "float[4] s = {1, 1, 2, 2}", "h = Upsample(x, s) y = SpaceToDepth<blocksize = 2>(h)"],
  [18, "float[2,3] x", "int64[2] p = {1, 2}, int64[1] a = {1}", 'y = Pad<mode = "reflect">(x, p, , a)'],
  [18, "float[4,2] x", "", "a, b = Split<num_outputs = 2>(x) y = Gemm<transB = 1, alpha = 2.0>(a, b)"],
  [9, "float[4,2] x", "", "h = Slice<starts = [1], ends = [3], axes = [0]>(x) y = Unsqueeze<axes = [0]>(h)"],
  [15, "float[N,6] x", "int64[2] t = {2, 3}", "s = Shape<end = 1>(x) c = Concat<axis = 0>(s, t) y = Reshape(x, c)"],
  [13, "float[1,2] x", "int64[2] s = {2, 2}", "e = Expand(x, s) t = Tile(e, s) y = Transpose<perm = [1, 0]>(t)"],
  [11, "float[2,3] x", "int64[1] k = {2}", "v, i = TopK<axis = 1>(x, k) y = GatherElements<axis = 1>(x, i)"],
  [16, "float[2,2] x", "int64[2,1] i = {1, 0}", 'g = GatherND(x, i) y = ScatterND<reduction = "add">(x, i, g)'],
  [14, "float[2,2] x", "int64 k = {1}", 'e = Einsum<equation = "ij,jk->ik">(x, x) t = Trilu(e, k) y = CumSum(t, k)'],
  [14, "float[2,1,1] x, float[1,4,1] w", "", "y = LSTM<hidden_size = 1>(x, w, w)"],
  [
    21,
    "float[2,2] x",
    "float[2] s = {0.5, 2}",
    "q = QuantizeLinear<axis = 0>(x, s) y = DequantizeLinear<axis = 0>(q, s)",
  ],
  [20, "float[1,1,2,2] x", "", 'y = GridSample<mode = "nearest", padding_mode = "border">(x, x)'],
  [20, "float[1,4,1] x", "int64 n = {4}", "y = DFT<onesided = 1>(x, n)"],
  [15, "float[1,2,2] x, float[2] s", "", "h = BatchNormalization(x, s, s, s, s) y = InstanceNormalization(h, s, s)"],
  [11, "float[2] x", "int64[2] i = {0, 2}, int64 d = {3}", "o = OneHot<axis = 0>(i, d, x) y = Flatten<axis = 1>(o)"],
  [22, "float[3] x", "", "s = Softplus(x) t = Tanh(s) h = Mul(x, t) y = Shrink<lambd = 0.5>(h)"],
];

function sparseModel(): Uint8Array {
  const model = parseModel(
    `${header(18)} g (float[2,2] x) => (float[2,2] y) { c = Constant() h = Sum(x, w, c) y = Mish(h) }`,
  );
  const values = { name: "w", dataType: 1, dims: [2], rawData: new Uint8Array(Float32Array.of(1, 2).buffer) };
  const sparseTensor = { dims: [2, 2], values, indices: { dataType: 7, dims: [2], int64Data: [0, 3] } };
  model.graph.sparseInitializer = [sparseTensor];
  model.graph.node[0].attribute.push({ name: "sparse_value", type: "SPARSE_TENSOR", sparseTensor });
  return modelFromObject(model);
}

/** Has the fields that are carried as bytes, and read late or never. */
function annotatedModel(): Uint8Array {
  const model = parseModel(`${header(18)} g (float[2] x) => (float[2] y) <float s = {2}, float[2] h> {
    [first] h = Softplus(x) [second] y = Mul(h, s) }`);
  const metadataProps = [{ key: "k", value: "v" }];
  for (const part of [model, model.graph, ...model.graph.node, ...model.graph.input])
    Object.assign(part, { metadataProps, docString: "text" });
  model.graph.quantizationAnnotation = [{ tensorName: "h", quantParameterTensorNames: [{ key: "SCALE", value: "s" }] }];
  return modelFromObject({ ...model, producerName: "producer", producerVersion: "1" });
}

export const EXTERNAL_DATA = { "weights.bin": dataFileOf([1, 2, 3]) };

/** Valid models that reach every reader and a spread of operators. */
export function seedModels(): Uint8Array[] {
  // A name with two dots is the output of a command from the README.
  const fixtures = readdirSync("fixtures").filter((name) => /^[^.]+\.onnx$/.test(name));
  const operators = OPERATORS.map(
    ([opset, inputs, constants, nodes]) =>
      `${header(opset)} g (${inputs}) => (float[1,?] out) <${constants}> { ${nodes} out = Flatten<axis = 0>(y) }`,
  );
  return [
    ...fixtures.sort().map((name) => new Uint8Array(readFileSync(`fixtures/${name}`))),
    ...[...STRUCTURES, ...operators].map(modelFromText),
    sparseModel(),
    annotatedModel(),
    externalModel("weights.bin"),
  ];
}

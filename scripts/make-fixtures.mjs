// Writes the sample models in fixtures/, and scripts/warm-up.onnx. Their weights are a fixed formula, so the files never change.
import { writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

// The test helpers are TypeScript, which Node.js 20 does not run.
const helpers = new URL("../dist/fixture-helpers.mjs", import.meta.url);
buildSync({
  entryPoints: ["test/support/encode-text.ts"],
  outfile: helpers.pathname,
  bundle: true,
  format: "esm",
  packages: "external",
});
const { modelFromText } = await import(helpers);

let drawn = 0;
const weights = (name, ...shape) => {
  const count = shape.reduce((a, b) => a * b);
  return `float[${shape}] ${name} = {${Array.from({ length: count }, () => (Math.sin((++drawn) ** 1.5) / 2).toFixed(3))}}`;
};
const header = (ir, opset) => `<ir_version: ${ir}, producer_name: "onnx-fn fixtures", opset_import: ["": ${opset}]>`;
const dense = [weights("w1", 8, 16), weights("w2", 16, 4)].join(", ");

const FIXTURES = {
  activations: `${header(8, 18)} activations (float[batch, 8] x) => (float[batch, 4] y) <${dense}> {
    ["hidden"] h = MatMul(x, w1)
    ["mish"] m = Mish(h)
    ["head"] o = MatMul(m, w2)
    ["softsign"] y = Softsign(o)
  }`,
  "spelled-out": `${header(10, 18)} activations (float[batch, 8] x) => (float[batch, 4] y) <${dense}> {
    ["hidden"] h = MatMul(x, w1)
    ["act/Softplus"] s = Softplus(h)
    ["act/Tanh"] t = Tanh(s)
    ["act/Mul"] m = Mul(h, t)
    ["head"] o = MatMul(m, w2)
    ["out/Abs"] a = Abs(o)
    ["out/Constant"] one = Constant <value = float {1}> ()
    ["out/Add"] d = Add(a, one)
    ["out/Div"] y = Div(o, d)
  }`,
  encoder: `${header(9, 20)} encoder (float[batch, tokens, 8] x) => (float[batch, 8] pooled)
    <${weights("gain", 8)}, ${weights("shift", 8)}, ${weights("up", 8, 16)}, ${weights("down", 16, 8)}, int64[1] token_axis = {1}> {
    ["norm"] n = LayerNormalization <axis = -1> (x, gain, shift)
    ["mlp/up"] u = MatMul(n, up)
    ["mlp/gelu"] g = Gelu(u)
    ["mlp/down"] d = MatMul(g, down)
    ["residual"] r = Add(x, d)
    ["pool/weights"] p = Softmax <axis = 1> (r)
    ["pool/weigh"] w = Mul(r, p)
    ["pool/mean"] pooled = ReduceMean <keepdims = 0> (w, token_axis)
  }`,
  optimised: `<ir_version: 8, producer_name: "onnx-fn fixtures", opset_import: ["": 17, "com.microsoft": 1]>
    optimised (float[batch, tokens, 8] x, int32[batch, tokens] mask, float[8, 24] qkv, float[24] qkv_bias,
      float[8] gain, float[8] shift) => (float[batch, tokens, 8] y) {
    ["attention"] a = com.microsoft.Attention <num_heads = 2> (x, qkv, qkv_bias, mask)
    ["norm"] n = com.microsoft.SkipLayerNormalization(a, x, gain, shift)
    ["gelu"] y = com.microsoft.BiasGelu(n, shift)
  }`,
  traced: `${header(8, 17)} traced (float[batch, 8] x) => (float[batch, 4, 4] y)
    <${weights("weight", 16, 8)}, ${weights("bias", 16)}> {
    ["linear/Transpose"] w = Transpose <perm = [1, 0]> (weight)
    ["linear/MatMul"] p = MatMul(x, w)
    ["linear/Add"] h = Add(p, bias)
    ["dropout"] d = Identity(h)
    ["size/Shape"] s = Shape(d)
    ["size/Constant"] zero = Constant <value = int64 {0}> ()
    ["size/Gather"] n = Gather(s, zero)
    ["view/Constant"] axes = Constant <value = int64[1] {0}> ()
    ["view/Unsqueeze"] rows = Unsqueeze(n, axes)
    ["view/Constant_1"] rest = Constant <value = int64[2] {4, 4}> ()
    ["view/Concat"] target = Concat <axis = 0> (rows, rest)
    ["view/Reshape"] v = Reshape(d, target)
    ["view_as/Shape"] same = Shape(v)
    ["view_as/Reshape"] r = Reshape(v, same)
    ["relu"] y = Relu(r)
  }`,
  custom: `<ir_version: 8, producer_name: "onnx-fn fixtures", opset_import: ["": 17, "acme": 1]>
    custom (float[batch, 8] x) => (float[batch, 8] y) {
    ["snake"] s = acme.Snake <alpha = 2.0> (x)
    ["residual"] y = Add(s, x)
  }`,
};

/** Has the common operators of vision, audio and text models, so that their kernels are in the code cache of `run`. */
const WARM_UP = `<ir_version: 9, opset_import: ["": 17, "com.microsoft": 1]> warm_up (float[1, 4, 32, 32] x) => (float[1, 4] y)
  <${weights("filters", 4, 4, 3, 3)}, ${weights("depthwise", 4, 1, 3, 3)}, ${weights("bias", 4)}, ${weights("dense", 4, 4)},
   ${weights("gru", 1, 12, 4)}, ${weights("lstm", 1, 16, 4)}, float[4] variance = {1, 2, 1, 2}, float[4] scales = {1, 1, 2, 2},
   int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}, int64[1] first = {0}, int64[1] second = {1}, int64[3] rows = {-1, 1, 4},
   int64 zero = {0}, int64 one = {1}, float two = {2}> {
  convolved = Conv <pads = [1, 1, 1, 1]> (x, filters, bias)
  normalized = BatchNormalization(convolved, bias, bias, bias, variance)
  rectified = Relu(normalized)
  filtered = Conv <group = 4, strides = [2, 2]> (rectified, depthwise)
  fused = com.microsoft.FusedConv <activation = "Clip", activation_params = [0.0, 6.0]> (filtered, filters, bias)
  clipped = Clip(fused, , two)
  largest = MaxPool <kernel_shape = [2, 2]> (clipped)
  nearest = Resize(largest, , scales)
  linear = Resize <mode = "linear"> (largest, , scales)
  joined = Concat <axis = 2> (nearest, linear)
  spread = ConvTranspose(joined, filters, bias)
  padded = Pad(spread, pads)
  sloped = PRelu(padded, two)
  average = GlobalAveragePool(sloped)
  gate = Sigmoid(average)
  gated = Mul(sloped, gate)
  shape = Shape(gated)
  batch = Gather(shape, zero)
  items = Range(zero, batch, one)
  indices = Unsqueeze(items, second)
  ones = ConstantOfShape <value = float[1] {1}> (shape)
  twos = Expand(two, shape)
  same = Equal(shape, shape)
  chosen = Where(same, shape, shape)
  replaced = ScatterND(gated, indices, twos)
  shifted = Sub(replaced, ones)
  last = Transpose <perm = [0, 2, 3, 1]> (shifted)
  sequence = Reshape(last, rows)
  history, recent = GRU <hidden_size = 4> (sequence, gru, gru)
  states, state = LSTM <hidden_size = 4> (recent, lstm, lstm)
  sliced = Slice(state, first, second)
  mean = ReduceMean <axes = [0]> (sliced)
  squared = Pow(mean, two)
  root = Sqrt(squared)
  layer = LayerNormalization(root, variance, bias)
  projected = MatMul(layer, dense)
  squeezed = Squeeze(projected, first)
  scores = Gemm <transB = 1> (squeezed, dense, bias)
  sizes = Cast <to = 1> (chosen)
  scaled = Div(scores, sizes)
  half = Constant <value = float {0.5}> ()
  raised = Add(scaled, half)
  y = Softmax(raised)
}`;

writeFileSync("scripts/warm-up.onnx", modelFromText(WARM_UP));
for (const [name, text] of Object.entries(FIXTURES)) writeFileSync(`fixtures/${name}.onnx`, modelFromText(text));

// Writes the sample models in fixtures/. Their weights are a fixed formula, so the files never change.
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
};

for (const [name, text] of Object.entries(FIXTURES)) writeFileSync(`fixtures/${name}.onnx`, modelFromText(text));

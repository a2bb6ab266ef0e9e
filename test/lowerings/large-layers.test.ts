import { expect, test } from "vitest";
import { expand, load } from "../../src/index.ts";
import { modelFromText } from "../support/index.ts";

test.each([
  [
    "Resize",
    '(float[1,256,128,160] x) => (float[1,256,256,300] y) <int64[4] s = {1,256,256,300}> { y = Resize <mode = "linear"> (x, , , s) }',
  ],
  [
    "Resize",
    "(float[N,256,128,160] x) => (float[N,256,256,320] y) <int64[2] s = {256,320}> { n = Shape <end = 2> (x) t = Concat <axis = 0> (n, s) y = Resize (x, , , t) }",
  ],
  [
    "Resize",
    "(float[N,64,H,W] x, float[N,8,P,Q] like) => (float[N,64,P,Q] y) { s = Shape <start = 2> (like) y = Resize <axes = [2,3]> (x, , , s) }",
  ],
  [
    "DeformConv",
    "(float[1,128,200,200] x, float[128,128,3,3] w, float[1,18,200,200] o) => (float[1,128,200,200] y) { y = DeformConv <pads = [1,1,1,1]> (x, w, o) }",
  ],
  [
    "DeformConv",
    "(float[N,128,H,W] x, float[128,128,3,3] w, float[N,18,P,Q] o) => (float[N,128,P,Q] y) { y = DeformConv <pads = [1,1,1,1], strides = [2,2]> (x, w, o) }",
  ],
  ["GridSample", "(float[N,64,H,W] x, float[N,P,Q,2] g) => (float[N,64,P,Q] y) { y = GridSample(x, g) }"],
  ["Conv", "(float[1,64,32,128,128] x, float[64,64,3,3,3] w) => (float[1,64,30,126,126] y) { y = Conv(x, w) }"],
  [
    "MaxUnpool",
    "(float[1,64,256,256] x, int64[1,64,256,256] i) => (float[1,64,512,512] y) <int64[4] s = {1,64,512,512}> { y = MaxUnpool <kernel_shape = [2,2], strides = [2,2]> (x, i, s) }",
  ],
])("%s of a real size is verified: %s", async (name, graph) => {
  const model = await load(modelFromText(`<ir_version: 10, opset_import: ["": 20]> g ${graph}`));
  const { verification } = await expand(model, { ops: [name] });
  expect(verification.compared).toBeGreaterThan(0);
});

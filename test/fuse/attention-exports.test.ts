import { expect, test } from "vitest";
import { expectSameInOnnxruntime, fuseGraph } from "./support.ts";

test("values whose width only arithmetic on sizes tells get it stated", async () => {
  const fused = await fuseGraph(`(float[N,S,4] q, float[N,4,S] k, float[N,S,8] both) => (float[N,S,4] y)
    <int64[1] zero = {0}, int64[1] two = {2}> {
    width = Shape <start = 2> (both) half = Div(width, two) v = Slice(both, zero, half, two)
    s = MatMul(q, k) p = Softmax(s) y = MatMul(p, v) }`);
  expect(fused.opTypes.slice(-2)).toEqual(["Reshape", "Attention"]);
  await expectSameInOnnxruntime(fused);
});

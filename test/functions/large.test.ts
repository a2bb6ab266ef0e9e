import { expect, it } from "vitest";
import { expand, load } from "../../src/index.ts";
import { modelFromText } from "../support/index.ts";

const sizes = (...values: number[]): string => `s = Constant <value = int64[${values.length}] {${values}}> ()`;

it.each([
  [
    "float[1,1,4096] q, float[1,1,1024] k, float[1,1,1024] v, bool[1,1,1,4096] m, float[1,8,4095,128] p",
    "y, a, b = Attention <q_num_heads = 32, kv_num_heads = 8> (q, k, v, m, p, p)",
  ],
  ["float[4,32,1,128] q, float[4,8,4096,128] k, float[1,4000] m, int64[4] n", 'y = Attention (q, k, k, m, "", "", n)'],
  [
    "float16[B,32,S,128] q, float16[B,8,S,128] k, float16[B,1,S,T] m, float16[B,8,P,128] p",
    "y, a, b = Attention <is_causal = 1> (q, k, k, m, p, p)",
  ],
  ["float[1,12,2048,64] x, bool[2048,2048] m", "y = Attention (x, x, x, m)"],
  [
    "float[1,2048,4096] q, float[1,2048,2048] k, float[1,16,128,128] p, float[1,2048,16] g",
    'y, s = LinearAttention <q_num_heads = 32, kv_num_heads = 16, update_rule = "gated"> (q, k, k, p, g)',
  ],
  ["float[16,2,3] t", `${sizes(16, 3, 1024, 1024)} y = AffineGrid (t, s)`],
  ["float[N,3,4] t", `${sizes(5, 1, 256, 256, 256)} y = AffineGrid <align_corners = 1> (t, s)`],
  ["uint8[8,3,2160,3840] x", `${sizes(2201, 2048)} y = CenterCropPad <axes = [-2, -1]> (x, s)`],
  ["float[N,3,H,W] x", `${sizes(4096, 4096)} y = CenterCropPad <axes = [2, 3]> (x, s)`],
])("a body is verified for inputs as large as %s", async (inputs, nodes) => {
  const text = `<ir_version: 10, opset_import: ["": 27]> g (${inputs}) => (y) { ${nodes} }`;
  const { expanded, verification } = await expand(await load(modelFromText(text)));
  expect(expanded).toMatchObject([{ count: 1 }]);
  expect(verification?.compared).toBeGreaterThan(0);
  expect(verification?.compared).toBeLessThan(1e5);
});

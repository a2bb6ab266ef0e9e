import { expect, test } from "vitest";
import { expand, fuse, load } from "../../src/index.ts";
import { modelFromText } from "../support/index.ts";

const SEQUENCES = "float[2,T,8] q, float[2,T,4] k, float[2,1,4,4] p, float[2,T,1] g";
const HEADS = "q_num_heads = 2, kv_num_heads = 1";

test.each([
  ["CausalConvWithState", "float[B,3,T] x, float[3,1,2] w, float[B,3,1] p", "(x, w, , p)"],
  ["CausalConvWithState", "float[B,3,T] x, float[3,1,4] w", '<activation = "silu"> (x, w)'],
  ["LinearAttention", SEQUENCES, `<${HEADS}> (q, k, k, p, g, g)`],
  ["LinearAttention", SEQUENCES, `<${HEADS}, update_rule = "linear"> (q, k, k)`],
])("both bodies of %s (%s) %s are fused again, and reach opset 10", async (operator, inputs, call) => {
  const graph = `g (${inputs}) => (float[] y, float[] z) { y, z = ${operator} ${call} }`;
  const source = await load(modelFromText(`<ir_version: 10, opset_import: ["": 27]> ${graph}`));
  for (const literal of [false, true]) {
    const { model } = await expand(source, { literal });
    expect((await fuse(model)).after.operators).toEqual({ [operator]: 1 });
  }
  expect((await expand(source, { opset: 10 })).after.opset).toBe(10);
});

import fc from "fast-check";
import { test } from "vitest";
import { converted, expectSameOutputs, modelAt } from "./support.ts";

const ints = (name, values) => `${name} = Constant <value_ints = [${values}]> ()`;

/** Pieces of opset 21 that take a float tensor of rank 3 to another. `t` is a prefix for names of their own. */
const PIECES = [
  (x, y, _t, axis) => `${y} = Softmax <axis = ${axis}> (${x})`,
  (x, y, _t, axis) => `${y} = LogSoftmax <axis = ${axis}> (${x})`,
  (x, y) => `${y} = Mish(${x})`,
  (x, y) => `${y} = HardSwish(${x})`,
  (x, y, _t, axis) => `${y} = Trilu <upper = ${axis & 1}> (${x})`,
  (x, y) => `${y} = Einsum <equation = "abc->cab"> (${x})`,
  (x, y, t, axis) => `${ints(t, [axis])} ${t}r = ReduceMean(${x}, ${t}) ${y} = Sub(${x}, ${t}r)`,
  (x, y, t, axis) => `${ints(t, [axis])} ${t}r = ReduceSum <keepdims = 0> (${x}, ${t}) ${y} = Unsqueeze(${t}r, ${t})`,
  (x, y, t, axis) => `${ints(t, [axis])} ${ints(`${t}p`, [1, 2])} ${y} = Pad <mode = "edge"> (${x}, ${t}p, , ${t})`,
  (x, y, t, axis) => `${ints(t, [axis])} ${ints(`${t}p`, [1, 1])} ${y} = Pad <mode = "wrap"> (${x}, ${t}p, , ${t})`,
  (x, y, t, axis) =>
    `${t}c = Concat <axis = ${axis}> (${x}, ${x}, ${x}) ${y}, ${t} = Split <axis = ${axis}, num_outputs = 2> (${t}c)`,
  (x, y, t, axis) => `${ints(t, [-1, 0, -1])} ${y} = Gather <axis = ${axis}> (${x}, ${t})`,
  (x, y, t) => `${t} = Constant <value_float = 0.5> () ${y} = Clip(${x}, , ${t})`,
  (x, y, t, axis) =>
    `${t} = Constant <value_floats = [2.0]> () ${y} = Resize <axes = [${(axis + 3) % 3}]> (${x}, , ${t})`,
  (x, y, t) => `${t} = Shape(${x}) ${t}f = Flatten <axis = -1> (${x}) ${y} = Reshape <allowzero = 1> (${t}f, ${t})`,
];

test("random graphs keep their outputs on the way down and up again", async () => {
  const piece = fc.tuple(fc.constantFrom(...PIECES), fc.integer({ min: -3, max: 2 }));
  const chains = fc.array(piece, { minLength: 1, maxLength: 5 });
  const opsets = fc.tuple(fc.integer({ min: 7, max: 20 }), fc.integer({ min: 21, max: 24 }));
  const property = fc.asyncProperty(chains, opsets, async (chain, [low, high]) => {
    const nodes = chain.map(([write, axis], i) => write(`v${i}`, `v${i + 1}`, `t${i}`, axis));
    const source = modelAt(21, `(float[2,3,4] v0) => (float[?,?,?] v${chain.length}) { ${nodes.join("\n")} }`);
    const lowered = converted(source, low);
    await expectSameOutputs(source, [lowered, converted(lowered, high)]);
  });
  await fc.assert(property, { seed: 5, numRuns: 60 });
});

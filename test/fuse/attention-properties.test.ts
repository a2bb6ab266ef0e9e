import fc from "fast-check";
import { expect, it } from "vitest";
import { ints } from "../support/models.ts";
import { scalar } from "./attention-models.ts";
import { expectSameResults, fuseGraph } from "./support.ts";

// Every axis has size 2, so any arrangement fits, and only following the elements tells them apart.
const SHAPES = [[16], [4, 4], [4, 2, 2], [2, 4, 2], [2, 2, 4], [2, 2, 2, 2], [2, 2, 2, 2], [2, 2, 1, 2, 2]];

const rearrangement = fc.constantFrom(...SHAPES).chain((shape) =>
  fc.record({
    shape: fc.constant(shape),
    perm: fc.oneof(fc.constant([...shape.keys()]), fc.shuffledSubarray([...shape.keys()], { minLength: shape.length })),
    factor: fc.constantFrom(undefined, undefined, 0.5, -2),
  }),
);

type Rearrangement = typeof rearrangement extends fc.Arbitrary<infer Item> ? Item : never;

/** From `${name}0` to `name`, which has four axes. */
function rearranged(name: string, steps: readonly Rearrangement[]): string {
  const lines = steps.map(({ shape, perm, factor }, i) => {
    const [from, to] = [`${name}${i}`, `${name}${i + 1}`];
    const last = factor ? `${scalar(`${to}c`, factor)} ${to} = Mul(${to}t, ${to}c)` : `${to} = Identity(${to}t)`;
    return `${ints(`${to}s`, shape)} ${to}r = Reshape(${from}, ${to}s) ${to}t = Transpose <perm = [${perm}]> (${to}r) ${last}`;
  });
  return `${lines.join(" ")} ${ints(`${name}s`, [2, 2, 2, 2])} ${name} = Reshape(${name}${steps.length}, ${name}s)`;
}

const chain = fc.array(rearrangement, { maxLength: 2 });
const rank = fc.constantFrom("2,2,2,2", "2,2,4");

it("fuses attention without verification into the same numbers, however its heads are arranged", async () => {
  const property = fc.asyncProperty(chain, chain, chain, chain, rank, async (q, k, v, y, shape) => {
    const fused = await fuseGraph(
      `(float[${shape}] q0, float[${shape}] k0, float[${shape}] v0, float[2,1,2] m) => (float[2,2,2,2] y) {
        ${rearranged("q", q)} ${rearranged("k", k)} ${rearranged("v", v)} raw = MatMul(q, k) scores = Add(raw, m)
        w = Softmax(scores) y0 = MatMul(w, v) ${rearranged("y", y)} }`,
      24,
      { verify: false },
    );
    expect(fused.fused).toEqual([{ operator: "Attention", count: 1 }]);
    expectSameResults(fused);
  });
  await fc.assert(property, { seed: 23, numRuns: 150 });
});

it("fuses a rotation without verification into the same numbers, however its data and tables are arranged", async () => {
  const table = fc.constantFrom("2,1,2,1", "2,2,1,1", "2,1,1", "2,1", "1,1,1,1");
  const property = fc.asyncProperty(chain, chain, rank, table, async (x, y, shape, angles) => {
    const fused = await fuseGraph(
      `(float[${shape}] x0, float[${angles}] t) => (float[2,2,2,2] y) { ${rearranged("x", x)}
        angles = Concat <axis = -1> (t, t) cos = Cos(angles) sin = Sin(angles)
        a, b = Split <axis = -1, num_outputs = 2> (x) n = Neg(b) r = Concat <axis = 3> (n, a)
        p = Mul(x, cos) q = Mul(r, sin) y0 = Add(p, q) ${rearranged("y", y)} }`,
      24,
      { verify: false },
    );
    expect(fused.fused).toEqual([{ operator: "RotaryEmbedding", count: 1 }]);
    expectSameResults(fused);
  });
  await fc.assert(property, { seed: 23, numRuns: 150 });
});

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

const HEADS = "float[N,2,S,4] q, float[N,2,T,4] k, float[N,2,T,4] v";
const FOLDS = `int64[3] flatScores = {-1, 3, 5}, int64[4] partedScores = {-1, 2, 3, 5},
  int64[3] rows = {-1, 3, 4}, int64[3] columns = {-1, 5, 4}, int64[4] merged = {-1, 2, 3, 4}`;
const FOLDED = `q3 = Reshape(q, rows) k3 = Reshape(k, columns) v3 = Reshape(v, columns) t = Transpose <perm = [0, 2, 1]> (k3) s = MatMul(q3, t)`;
const FIXED_HEADS = "float[N,2,3,4] q, float[N,2,5,4] k, float[N,2,5,4] v, float[N,1,3,5] mask";

test.each([
  [
    "Einsum",
    "Attention",
    `(${HEADS}) => (float[N,2,S,4] y) { s = Einsum <equation = "...id,...jd->...ij"> (q, k) p = Softmax(s) y = Einsum <equation = "bhij,bhjd->bhid"> (p, v) }`,
  ],
  [
    "Einsum on heads behind the sequence, keys first",
    "Transpose Transpose Transpose Attention Transpose",
    `(float[N,3,2,4] q, float[N,5,2,4] k, float[N,5,2,4] v) => (float[N,3,2,4] y) {
      s = Einsum <equation = "aecd,abcd->acbe"> (k, q) p = Softmax(s) y = Einsum <equation = "acbe,aecd->abcd"> (p, v) }`,
  ],
  [
    "values times transposed weights",
    "Transpose Transpose Attention Transpose",
    `(float[N,2,S,4] q, float[N,2,4,S] k, float[N,2,4,S] v) => (float[N,2,4,S] y) {
      s = MatMul(q, k) p = Softmax(s) t = Transpose <perm = [0, 1, 3, 2]> (p) y = MatMul(v, t) }`,
  ],
  [
    "the maximum subtracted",
    "Attention",
    `(${HEADS}) => (float[N,2,S,4] y) <int64[1] last = {-1}> { t = Transpose <perm = [0, 1, 3, 2]> (k) s = MatMul(q, t)
      peak = ReduceMax(s, last) d = Sub(s, peak) p = Softmax(d) y = MatMul(p, v) }`,
  ],
  [
    "heads folded into the batch around the mask",
    "Attention",
    `(${FIXED_HEADS}) => (float[N,2,3,4] y) <${FOLDS}> { ${FOLDED}
      s4 = Reshape(s, partedScores) m = Add(s4, mask) m3 = Reshape(m, flatScores) p = Softmax(m3) r = MatMul(p, v3) y = Reshape(r, merged) }`,
  ],
  [
    "a bias on the folded heads",
    "Reshape Unsqueeze Reshape Add Attention",
    `(${FIXED_HEADS}, float[N,2,3,5] bias) => (float[N,2,3,4] y) <${FOLDS}> { ${FOLDED}
      b3 = Reshape(bias, flatScores) b = Add(s, b3) s4 = Reshape(b, partedScores) m = Add(s4, mask) p = Softmax(m)
      p3 = Reshape(p, flatScores) r = MatMul(p3, v3) y = Reshape(r, merged) }`,
  ],
])("attention with %s is fused", async (_, opTypes, graph) => {
  const fused = await fuseGraph(graph);
  expect(fused.opTypes.join(" "), fused.messages.join("\n")).toBe(opTypes);
  await expectSameInOnnxruntime(fused);
});

test("a softmax that was float32 on its way back to float16 is fused", async () => {
  const fused = await fuseGraph(`(float16[N,2,S,4] q, float16[N,2,4,S] k, float16[N,2,S,4] v) => (float16[N,2,S,4] y) {
    s = MatMul(q, k) p = Softmax(s) wide = Cast <to = 1> (p) narrow = Cast <to = 10> (wide) y = MatMul(narrow, v) }`);
  expect(fused.opTypes).toEqual(["Transpose", "Attention"]);
});

test.each([
  ["sums over the queries", "bhid,bhjd->bhij", "bhji,bhjd->bhid"],
  ["mixes the heads", "bhid,bhjd->bihj", "bhij,bhjd->bhid"],
  ["scores the heads against the batch", "bhid,hbjd->bhij", "hbij,bhjd->bhid"],
])("an Einsum that %s keeps its numbers", async (_, scoring, mixing) => {
  const fused = await fuseGraph(
    `(float[3,3,3,3] q, float[3,3,3,3] k, float[3,3,3,3] v) => (float[3,3,3,3] y) {
      s = Einsum <equation = "${scoring}"> (q, k) p = Softmax(s) y = Einsum <equation = "${mixing}"> (p, v) }`,
    24,
    { verify: false },
  );
  await expectSameInOnnxruntime(fused);
});

import { describe, expect, it } from "vitest";
import { expand, inspect, load } from "../../src/index.ts";
import { ints, opTypesOf } from "../support/index.ts";
import { modelAt, rewrittenAlike, simplifiedAlike, weights } from "./support.ts";

const only = (...operators) => ({ name: "small", operators });
const storedAt = (operator, input) => ({
  name: "strict",
  operators: ["*"],
  limits: [{ operator, needs: { inputs: { [input]: { stored: true } } } }],
});

describe("expand folds as far as the target needs:", () => {
  it.each([
    [
      "a large constant, and not its neighbour",
      `g (float[N, 70] x) => (float[N, 90] y) <${weights("t", 90, 70)}, ${weights("c", 90)}> {
        w = Transpose(t) b = Neg(c) p = MatMul(x, w) y = Add(p, b) }`,
      only("MatMul", "Add", "Neg"),
      "Neg MatMul Add",
    ],
    [
      "an input that must be stored, and no other",
      `g (float[N, 3] x) => (float[N, 4] y) <${weights("t", 4, 3)}, ${weights("c", 4)}> {
        w = Transpose(t) b = Neg(c) y = Gemm(x, w, b) }`,
      storedAt("Gemm", 1),
      "Neg Gemm",
    ],
    [
      "the target of a Reshape with a free size",
      `g (float[N, 6] x) => (float[N, 2, 3] y) { n = Shape <end = 1> (x) ${ints("r", [2, 3])}
        t = Concat <axis = 0> (n, r) y = Reshape(x, t) }`,
      storedAt("Reshape", 1),
      "Reshape",
    ],
    [
      "an If with a known condition",
      `g (float[N] x) => (float[N] y) <bool c = {0}> { y = If(c)
        <then_branch = t () => (float[N] a) { a = Exp(x) }, else_branch = e () => (float[N] b) { b = Relu(x) }> }`,
      only("Relu"),
      "Relu",
    ],
    [
      "a sequence whose readers the target has",
      `g (float[N] x) => (float[N] y) <int64 i = {1}> { r = Relu(x) s = SequenceConstruct(x, r) a = SequenceAt(s, i) y = Neg(a) }`,
      only("Relu", "Neg", "SequenceAt"),
      "Relu Neg",
    ],
    [
      "Identity, also before an output",
      "g (float[N] x) => (float[N] y) { a = Identity(x) b = Relu(a) y = Identity(b) }",
      only("Relu"),
      "Relu",
    ],
  ])("%s", async (_, text, target, left) => {
    const { written } = await rewrittenAlike(expand, modelAt(17, text), { target });
    expect(opTypesOf(written).join(" ")).toBe(left);
  });
});

it("simplify fits the result to an opset and a target", async () => {
  const text = `g (float[N, 3] x) => (float[N, 3] y) { a = Identity(x) y = HardSwish(a) }`;
  const { after } = await simplifiedAlike(modelAt(17, text), { opset: 11, target: only("HardSigmoid", "Mul") });
  expect(after).toMatchObject({ opset: 11, operators: { HardSigmoid: 1, Mul: 1 } });
});

it("inspect says what simplify would remove", async () => {
  const { removable } = await inspect(
    await load(modelAt(17, "g (float[N] x) => (float[N] y) { a = Identity(x) y = Relu(a) }")),
  );
  expect(removable).toEqual([{ operator: "Identity", count: 1 }]);
});

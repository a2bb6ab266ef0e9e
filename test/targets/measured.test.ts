import { expect, test } from "vitest";
import { check, expand, load } from "../../src/index.ts";
import { modelOf } from "./support.ts";

const scalar = (name, value) => `${name} = Constant <value = float {${value}}> ()`;
const gelu = (last) =>
  modelOf(`(float[2,8] x) => (float[2,8] y) {
    ${scalar("root", 1.5)} ${scalar("one", 1)} ${scalar("half", 0.5)}
    d = Div(x, root) e = Erf(d) a = Add(e, one) m = Mul(x, a) y = ${last} }`);

const passes = async (model, target) => (await check(model, { targets: [target] })).passed;

test.each(["opencv", "opencv-4"])("%s gets no Gelu in the order that crashes its matcher", async (target) => {
  expect(await passes(await load(gelu("Mul(m, half)")), target)).toBe(true);
  const crashing = await load(gelu("Mul(half, m)"));
  expect(await passes(crashing, target)).toBe(false);
  expect(await passes((await expand(crashing, { target })).model, target)).toBe(true);
});

test("the remedy of check counts on simplifying, as expand does", async () => {
  const target = { name: "npu", operators: ["Relu"], needsSimplify: true };
  const model = await load(modelOf("(float[2] x) => (float[2] y) { unused = NonZero(x) y = Relu(x) }"));
  const { findings } = await check(model, { targets: [target] });
  expect(findings.map(({ help }) => help)).toEqual([expect.stringContaining("this fixes it")]);
  expect((await expand(model, { target })).after.operators).toEqual({ Relu: 1 });
});

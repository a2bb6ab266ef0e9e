import { expect, test } from "vitest";
import {
  check,
  expand,
  failingModelOf,
  fuse,
  load,
  RunnerError,
  save,
  simplify,
  verify,
} from "../../src/node/index.ts";
import { Random } from "../functions/random.ts";
import { objectFromModel, opTypesOf } from "../support/index.ts";
import {
  attributeOf,
  crashesOnPair,
  hangsOn,
  lacks,
  miscomputes,
  modelOf,
  NETWORK,
  nodesOf,
  refuses,
  runtimeWith,
  stopsAtOpset,
} from "./faulty-runtime.ts";

const causesOf = ({ runner }) => runner.causes.map(({ cause }) => cause);
const dilated = (node) => attributeOf(node, "dilations")?.ints.some((step) => step > 1);

/** Holds every repair to the promises: the runner ran these bytes, saw no file twice, and the profile gives the same. */
async function repaired(bytes, faults, options = {}) {
  const [model, runner] = [await load(bytes), runtimeWith(...faults)];
  const result = await expand(model, { runner, ...options });
  const written = await save(result.model);
  expect(runner.accepted).toContain(Buffer.from(written).toString("base64"));
  expect(new Set(runner.files).size).toBe(result.runner.runs);
  expect((await verify(model, result.model)).outcome).toBe("equivalent");
  const target = JSON.parse(JSON.stringify(result.runner.profile));
  expect(await save((await expand(model, { target })).model)).toEqual(written);
  return { ...result, written, operators: opTypesOf(written) };
}

test("a model that works is run once and left alone", async () => {
  const result = await repaired(NETWORK, []);
  expect(result).toMatchObject({ changed: false, runner: { runs: 1, accepted: true, compared: 1, causes: [] } });
});

test("a missing operator is expanded, and nothing else", async () => {
  const result = await repaired(NETWORK, [lacks("Mish")]);
  expect(result.runner.causes).toEqual([
    { cause: "Mish is not supported", remedy: "expand Mish", message: "error 17" },
  ]);
  expect(result.operators).toEqual(
    opTypesOf(NETWORK).flatMap((op) => (op === "Mish" ? ["Softplus", "Tanh", "Mul"] : op)),
  );
  expect(result.runner.runs).toBeLessThanOrEqual(10);
});

test("a name in the message saves runs, and a false one misleads nobody", async () => {
  const [plain, named, misleading] = [
    await repaired(NETWORK, [lacks("Softsign")]),
    await repaired(NETWORK, [lacks("Softsign", "no kernel for Softsign")]),
    await repaired(NETWORK, [lacks("Softsign", "no kernel for Mish")]),
  ];
  expect(named.runner.runs).toBeLessThan(plain.runner.runs);
  expect(misleading.written).toEqual(plain.written);
});

test("an attribute's limit spares the nodes within it", async () => {
  const result = await repaired(NETWORK, [refuses(dilated)]);
  expect(causesOf(result)).toEqual([expect.stringMatching(/^Conv with (dilations|pads)/)]);
  expect(objectFromModel(result.written).graph.node[0]).toEqual(objectFromModel(NETWORK).graph.node[0]);
});

test("a wrong kernel is found by its numbers", async () => {
  const result = await repaired(NETWORK, [miscomputes("Softsign", "Tanh")]);
  expect(causesOf(result)).toEqual(["Softsign is computed wrongly"]);
});

test.each([
  ["Abs", "Mul"],
  ["Mul", "Reshape"],
])("a crash on %s before %s parts the pair", async (first, second) => {
  const result = await repaired(NETWORK, [crashesOnPair(first, second)]);
  expect(causesOf(result)).toEqual([`${second} with input 0 from ${first} crashes`]);
  expect(result.operators.filter((op) => op !== "Identity")).toHaveLength(opTypesOf(NETWORK).length);
});

test("a pattern that the runtime finds again in a remedy gets a further one", async () => {
  const model = modelOf("g (float[2,3] x) => (float[2,3] y) { a = Relu(x) b = Mish(a) y = Sigmoid(b) }");
  const fusesBack = ({ graph }) => {
    const has = (...names) => graph.node.some(({ opType }) => names.includes(opType));
    if (has("Sigmoid") && has("Mish", "Softplus")) throw new Error("no");
  };
  const result = await repaired(model, [fusesBack]);
  expect(result.runner.runs).toBeLessThanOrEqual(20);
});

test("a hang is a refusal", async () => {
  await repaired(NETWORK, []);
  const result = await repaired(NETWORK, [hangsOn("HardSwish")], { runnerTimeout: 1 });
  expect(causesOf(result)).toEqual(["HardSwish hangs"]);
}, 30_000);

test("the highest opset is found", async () => {
  const result = await repaired(NETWORK, [stopsAtOpset(15)]);
  expect(result.after.opset).toBe(15);
  expect(result.runner.profile.opset).toEqual({ max: 15 });
});

test("a remedy that is refused too gives way to another", async () => {
  const result = await repaired(NETWORK, [lacks("Mish"), lacks("Softplus")]);
  expect(causesOf(result)).toEqual(["Mish is not supported", "Softplus is not supported"]);
});

test.each([1, 3])("several causes in one model, seed %i", async (seed) => {
  const random = new Random(`faults ${seed}`);
  const faults = [
    lacks(random.pick(["Mish", "Abs", "Sub", "Softmax"])),
    miscomputes(random.pick(["Softsign", "HardSwish"]), "Tanh"),
    random.pick([refuses(dilated), stopsAtOpset(14), crashesOnPair("Mul", "Reshape")]),
  ];
  expect((await repaired(NETWORK, faults)).runner.runs).toBeLessThanOrEqual(45);
});

test("a cause may lie in a branch that the data does not take", async () => {
  const branching = modelOf(`g (float[2,3] x) => (float[2,3] y) <float limit = {1000}> {
    m = ReduceMax<keepdims = 0>(x)
    c = Greater(m, limit)
    y = If(c) <then_branch = t () => (float[2,3] a) { n = Neg(x) a = Softsign(n) },
               else_branch = e () => (float[2,3] b) { b = Tanh(x) }>
  }`);
  const result = await repaired(branching, [lacks("Softsign")]);
  expect(causesOf(result)).toEqual(["Softsign is not supported"]);
  expect(nodesOf(objectFromModel(result.written).graph).map(({ opType }) => opType)).toContain("If");
});

test("a cause among integers is found, though the runtime takes no integer ports", async () => {
  const indexing = modelOf(`g (float[2,3] x) => (float[2,3] y) {
    i = ArgMax<axis = 1>(x)
    n = Neg(i)
    f = Cast<to = 1>(n)
    y = Add(x, f)
  }`);
  const floatPorts = ({ graph }) => {
    if ([...graph.input, ...graph.output].some(({ type }) => type.tensorType.elemType !== 1)) throw new Error("no");
  };
  const result = await repaired(indexing, [floatPorts, lacks("Neg")]);
  expect(causesOf(result)).toEqual([expect.stringMatching(/^Neg /)]);
});

test("a runtime that takes one output only is not blamed on a node", async () => {
  const oneOutput = ({ graph }) => {
    if (graph.output.length > 1) throw new Error("no");
  };
  expect(causesOf(await repaired(NETWORK, [oneOutput, lacks("Softsign")]))).toEqual(["Softsign is not supported"]);
});

test("a remedy that turns out not to be needed is dropped", async () => {
  const wasteful = modelOf("g (float[2,3] x) => (float[2,3] y) { a = Identity(x) b = Softsign(a) y = Relu(b) }");
  expect((await repaired(wasteful, [lacks("Softsign")])).operators).toContain("Identity");
});

test("a target is the start, and the profile builds on it", async () => {
  const result = await repaired(NETWORK, [lacks("Softsign")], { target: "onnxruntime@1.12" });
  expect(result.after.opset).toBeLessThan(18);
  expect(result.operators).not.toContain("Softsign");
});

test("the profile finds the fault in another model", async () => {
  const { profile } = (await repaired(NETWORK, [lacks("Mish")])).runner;
  const passes = async (op) =>
    (await check(await load(modelOf(`g (float[N] x) => (float[N] y) { y = ${op}(x) }`, 20)), { targets: [profile] }))
      .passed;
  expect([await passes("Mish"), await passes("Gelu")]).toEqual([false, true]);
});

test("without a remedy, the error holds the place and a model that fails", async () => {
  const model = await load(modelOf("g (float[2,3,3] x) => (float[2] y) { a = Tanh(x) y = Det(a) }"));
  const runner = runtimeWith(refuses(({ opType }) => !["Tanh", "Relu"].includes(opType)));
  const error = await expand(model, { runner }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(RunnerError);
  expect(error.code).toBe("runner-refused");
  const failing = failingModelOf(error.runner);
  expect(opTypesOf(await save(failing.model))).not.toContain("Tanh");
  await expect(runner(failing.model, failing.inputs)).rejects.toThrow("error 17");
});

test("the budget is kept", async () => {
  const runner = runtimeWith(lacks("Softsign"));
  await expect(expand(await load(NETWORK), { runner, maxRuns: 3 })).rejects.toMatchObject({ code: "runner-budget" });
  expect(runner.files.length).toBe(3);
});

test("a broken runner is reported with its message", async () => {
  const runner = runtimeWith(refuses(() => true, "No module named 'npu'"));
  await expect(expand(await load(NETWORK), { runner })).rejects.toMatchObject({
    code: "runner-broken",
    message: expect.stringContaining("No module named 'npu'"),
  });
  expect(runner.files.length).toBeLessThanOrEqual(7);
});

test("check tells where a model first fails", async () => {
  const model = await load(NETWORK);
  expect(await check(model, { runner: runtimeWith() })).toMatchObject({ passed: true, runner: { runs: 1 } });
  const result = await check(model, { runner: runtimeWith(miscomputes("HardSwish", "Relu")) });
  expect(result.passed).toBe(false);
  expect(result.findings).toMatchObject([{ code: "runner-wrong", place: { text: "i = HardSwish (h)" } }]);
});

test("fuse leaves out what the runner refuses", async () => {
  const { model } = await expand(await load(NETWORK));
  const result = await fuse(model, { runner: runtimeWith(lacks("Mish")) });
  expect(result.fused.map(({ operator }) => operator).sort()).toEqual(["HardSwish", "Softsign"]);
});

test("simplify leaves out what the runner refuses", async () => {
  const model = await load(
    modelOf(`g (float[2,2] x) => (float[2,2] y) <float[2,2] w = {1, 2, 3, 4}, float[2] b = {5, 6}> {
    i = Identity(x)
    m = MatMul(i, w)
    y = Add(m, b)
  }`),
  );
  expect(opTypesOf(await save((await simplify(model)).model))).toEqual(["Gemm"]);
  const result = await simplify(model, { runner: runtimeWith(lacks("Gemm")) });
  expect(opTypesOf(await save(result.model))).toEqual(["MatMul", "Add"]);
});

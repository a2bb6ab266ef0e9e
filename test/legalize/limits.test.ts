import { describe, expect, test } from "vitest";
import { expand, load } from "../../src/index.ts";
import { coreProfile, modelOf } from "../lowerings/harness.ts";

const CORE = { target: coreProfile("first") };

const expanded = async (graph, options = CORE) => expand(await load(modelOf(graph, {})), options);

/** The first error as one line. */
async function refusalOf(graph, options) {
  const { findings } = await expanded(graph, options).then(
    () => expect.fail("it was not refused"),
    (error) => error,
  );
  const { code, message, help } = findings.find(({ severity }) => severity === "error");
  return `${code}: ${message}; ${help}`;
}

const count = (name, value) => `${name} = Constant <value = int64 {${value}}> ()`;

const WEIGHTS = "float[1,32,8] w, float[1,32,8] r";

function layers(length, steps) {
  const names = Array.from({ length }, (_, i) => `y${i}`);
  const nodes = names.map((name) => `${name} = LSTM <hidden_size = 8> (x, w, r)`);
  return `(float[${steps},1,8] x, ${WEIGHTS}) => (${names.map((name) => `float[] ${name}`)}) { ${nodes.join(" ")} }`;
}

/** Loops within each other, outermost first. The innermost one adds `x`. */
function loops(...counts) {
  const nodesAt = (depth) =>
    depth === counts.length
      ? `r${depth} = Add(a${depth}, x)`
      : `${count(`n${depth}`, counts[depth])} r${depth} = Loop(n${depth}, , ${depth ? `a${depth}` : "x"}) <body = b
         (int64 i${depth}, bool c${depth}, float[2] a${depth + 1}) => (bool c${depth}, float[2] r${depth + 1}) { ${nodesAt(depth + 1)} }>`;
  return `(float[2] x) => (float[2] r0) { ${nodesAt(0)} }`;
}

describe("unrolling", () => {
  test.each([
    ["an LSTM", layers(1, 1025)],
    ["a Loop", loops(10 ** 12)],
    [
      "a Scan",
      "(float[1025,2] x) => (float[] y) { y = Scan(x) <num_scan_inputs = 1, body = b (float[2] e) => (float[2] r) { r = Exp(e) }> }",
    ],
  ])("refuses %s of too many steps", async (_, graph) => {
    expect(await refusalOf(graph)).toMatch(/^target-lacks-operator: .*more than 1024 steps/);
  });

  test("has the limit's own code under --op", async () => {
    expect(await refusalOf(loops(1025), { ops: ["Loop"] })).toMatch(/^unroll-limit: .*more than 1024 steps/);
  });

  test("counts the steps of inner loops", async () => {
    expect((await expanded(loops(3, 4, 2))).after.operators.Add).toBe(24);
    expect(await refusalOf(loops(1000, 30))).toContain("more than 20000 nodes in all steps");
  });

  test("takes a Loop with a huge count that its condition ends early", async () => {
    const body = "b (int64 i, bool c, float[2] a) => (bool d, float[2] o) { d = Less(i, last) o = Add(a, x) }";
    const nodes = `${count("n", 2 ** 52)} ${count("last", 2)} y = Loop(n, , x) <body = ${body}>`;
    expect((await expanded(`(float[2] x) => (float[2] y) { ${nodes} }`)).after.operators.Add).toBe(3);
  });

  test.each([
    ["many layers", layers(13, 1024), CORE],
    ["many selected layers", layers(13, 1024), { ops: ["LSTM"] }],
    ["deeply nested loops", loops(...new Array(20).fill(2)), CORE],
  ])("refuses %s as a whole", async (_, graph, options) => {
    expect(await refusalOf(graph, options)).toMatch(/^unroll-limit: .*more than 250000 nodes/);
  });

  test.each(["onnxruntime", "coreml"])("does not count the layers that stay for %s", async (target) => {
    expect((await expanded(layers(13, 1024), { target })).after.operators.LSTM).toBe(13);
  });
});

test("a scatter at computed indices names its limit", async () => {
  const scatter = (updates) =>
    `(float[16384] x, int64[${updates}] i, float[${updates}] u) => (float[16384] y) { y = ScatterElements(x, i, u) }`;
  expect((await expanded(scatter(16384))).findings.map(({ code }) => code)).toContain("costly-lowering");
  expect(await refusalOf(scatter(16385))).toContain("more than 268435456 comparisons");
});

test("a huge Range is refused and not computed", async () => {
  const nodes = `${count("a", 0)} ${count("b", 2 ** 40)} ${count("d", 1)} y = Range(a, b, d)`;
  expect(await refusalOf(`() => (int64[?] y) { ${nodes} }`)).toMatch(/^unverified: .*past the limit/);
});

test.each([
  ["Conv", "float[1,1,9000] x, float[1,1,8193] w", "(x, w)", "8192 taps"],
  ["MaxRoiPool", "float[1,1,9,9] x, float[1,5] r", "<pooled_shape = [2, 1025]> (x, r)", "1024 bins"],
])("%s is refused where it would take too many nodes", async (operator, inputs, call, limit) => {
  const graph = `(${inputs}) => (float[] y) { y = ${operator} ${call} }`;
  expect(await refusalOf(graph, { ops: [operator] })).toContain(`more than ${limit}`);
});

describe("the search", () => {
  const FEW = { name: "few", opset: { max: 21 }, operators: ["Add", "Mul", "Reshape", "Cast", "Transpose"] };
  const errorsOf = (graph, target) =>
    expanded(graph, { target }).then(
      () => expect.fail("it was not refused"),
      ({ findings }) => findings.filter(({ severity }) => severity === "error"),
    );

  test("is cut short for further nodes once much was tried in vain", async () => {
    const sizes = [16, 24, 32, 40, 48, 56, 64, 72];
    const inputs = sizes.map((n) => `float[4,${n}] x${n}, float[${n},${n}] w${n}`);
    const nodes = sizes.map((n) => `y${n} = Gemm(x${n}, w${n})`).join(" ");
    const errors = await errorsOf(`(${inputs}) => (${sizes.map((n) => `float[] y${n}`)}) { ${nodes} }`, FEW);
    expect(errors.map(({ message }) => message)).toContain(
      "few has no Gemm, and the search for another form was cut short",
    );
  });

  test("ends before it unrolls each copy of an inner loop that a condition ends", async () => {
    const loop = (name, from, body) => `Loop(most, , ${from}) <body = ${name}
      (int64 ${name}i, bool ${name}c, float[2] ${name}a) => (bool ${name}d, float[2] ${name}r) {
        ${name}d = Less(${name}i, steps) ${name}r = ${body} }>`;
    const graph = `(float[2] x) => (float[2] y) {
      ${count("most", 2 ** 40)} ${count("steps", 1000)} y = ${loop("o", "x", loop("n", "oa", "Add(na, x)"))} }`;
    expect(await refusalOf(graph)).toMatch(/^search-limit: .* has no Loop, and the search .* reached its limit/);
  });

  test("does not say that a missing operator is needed by its own body", async () => {
    const errors = await errorsOf("(float[2] x) => (float[2] y) { s = Sin(x) y = Sin(s) }", FEW);
    expect(errors.map(({ message, count }) => [message, count])).toEqual([["few has no Sin", 2]]);
  });
});

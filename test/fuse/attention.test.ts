import { describe, expect, it } from "vitest";
import { fuse, load } from "../../src/index.ts";
import { opTypesOf } from "../support/index.ts";
import { ints } from "../support/models.ts";
import { expectSameRun, nodesIn, scalar, thereAndBack } from "./attention-models.ts";
import { fuseGraph } from "./support.ts";

const HEADS = "float[B,4,L,8] q, float[B,4,S,8] k, float[B,4,S,8] v";
const KEY_COLUMNS = "kt = Transpose <perm = [0,1,3,2]> (k)";
const SCORES = `${KEY_COLUMNS} raw = MatMul(q, kt) ${scalar("c", 0.25)} s = Mul(raw, c)`;
const mixed = (scores: string): string => `w = Softmax(${scores}) y = MatMul(w, v)`;
const graphOf = (body: string, inputs = HEADS, outputs = "float[B,4,L,8] y"): string =>
  `(${inputs}) => (${outputs}) { ${body} }`;
const masked = (mask: string, body: string): string =>
  graphOf(`${SCORES} ${body} ${mixed("t")}`, `${HEADS}, ${mask} m`);
const filled = (fill: number | string): string => masked("bool[B,1,L,S]", `${scalar("f", fill)} t = Where(m, s, f)`);

const repeated = (name: string, axis: number, copies: readonly number[]): string =>
  `${ints(`${name}a`, [axis])} ${name}u = Unsqueeze(${name}g, ${name}a) ${ints(`${name}c`, copies)}
   ${name}e = Expand(${name}u, ${name}c) ${ints(`${name}s`, [0, 4, -1, 8])} ${name} = Reshape(${name}e, ${name}s)`;
const GROUPED = "float[B,4,L,8] q, float[B,2,S,8] kg, float[B,2,S,8] vg";

const causal = (comparison: string): string =>
  graphOf(
    `${SCORES} size = Shape <start = 2, end = 3> (q) n = Squeeze(size) ${scalar("zero", 0, "int64")}
     ${scalar("one", 1, "int64")} column = Range(zero, n, one) ${ints("last", [1])} row = Unsqueeze(column, last)
     m = ${comparison} ${scalar("f", "-inf")} t = Where(m, s, f) ${mixed("t")}`,
    HEADS.replaceAll("S", "L"),
  );

/** One layer as PyTorch writes it, from packed heads to packed heads. */
const layer = (length: number, heads: number, size: number, type = "float"): string => {
  const packed = `${type}[2,${length},${heads * size}]`;
  return `(${packed} q, ${packed} k, ${packed} v, ${type}[2,1,1,${length}] m) => (${packed} y) {
    ${ints("apart", [2, length, heads, size])} ${ints("together", [2, length, heads * size])}
    q4 = Reshape(q, apart) k4 = Reshape(k, apart) v4 = Reshape(v, apart)
    qh = Transpose <perm = [0,2,1,3]> (q4) kh = Transpose <perm = [0,2,3,1]> (k4) vh = Transpose <perm = [0,2,1,3]> (v4)
    raw = MatMul(qh, kh) ${scalar("root", Math.sqrt(size))} c = CastLike(root, q) s = Div(raw, c) t = Add(s, m)
    wide = Cast <to = 1> (t) p = Softmax(wide) w = CastLike(p, v)
    o = MatMul(w, vh) ot = Transpose <perm = [0,2,1,3]> (o) y = Reshape(ot, together) }`;
};

describe("spellings of attention", () => {
  it.each<[string, string, string[]]>([
    ["a scale on the scores", graphOf(`${SCORES} ${mixed("s")}`), ["Attention scale=0.25"]],
    ["no scale", graphOf(`${KEY_COLUMNS} s = MatMul(q, kt) ${mixed("s")}`), ["Attention scale=1"]],
    [
      "factors on both sides",
      graphOf(
        `${scalar("c", 2)} a = Div(q, c) ${scalar("d", 0.25)} ${KEY_COLUMNS} b = Mul(d, kt) s = MatMul(a, b) ${mixed("s")}`,
      ),
      ["Attention scale=0.125"],
    ],
    ["a negative scale", graphOf(`${SCORES.replace("0.25", "-0.25")} ${mixed("s")}`), ["Neg", "Attention scale=0.25"]],
    [
      "keys that are stored transposed",
      graphOf(`s = MatMul(q, kt) ${mixed("s")}`, "float[B,4,L,8] q, float[B,4,8,S] kt, float[B,4,S,8] v"),
      ["Transpose perm=0,1,3,2", "Attention scale=1"],
    ],
    [
      "a transpose between reshapes",
      graphOf(
        `${ints("a", [8, 5, 8])} f = Reshape(k, a) g = Transpose <perm = [0,2,1]> (f) ${ints("b", [2, 4, 8, 5])}
         kt = Reshape(g, b) s = MatMul(q, kt) ${mixed("s")}`,
        "float[2,4,L,8] q, float[2,4,5,8] k, float[2,4,5,8] v",
        "float[2,4,L,8] y",
      ),
      ["Attention scale=1"],
    ],
    [
      "grouped heads",
      graphOf(`${repeated("k", 2, [2, 1, 1])} ${repeated("v", 2, [2, 1, 1])} ${SCORES} ${mixed("s")}`, GROUPED),
      ["Attention scale=0.25"],
    ],
    [
      "one head of keys for all",
      graphOf(`${SCORES} ${mixed("s")}`, "float[B,4,L,8] q, float[B,1,S,8] k, float[B,1,S,8] v"),
      ["Attention scale=0.25"],
    ],
    [
      "matrices without heads",
      graphOf(
        `kt = Transpose <perm = [0,2,1]> (k) s = MatMul(q, kt) t = Add(m, s) ${mixed("t")}`,
        "float[B,L,8] q, float[B,S,8] k, float[B,S,8] v, float[B,L,S] m",
        "float[B,L,8] y",
      ),
      ["Unsqueeze", "Attention kv_num_heads=1 q_num_heads=1 scale=1"],
    ],
    ["packed heads", layer(5, 2, 4), ["Expand", "Attention kv_num_heads=2 q_num_heads=2 scale=0.5"]],
    ["a subtracted mask", masked("float[L,S]", "t = Sub(s, m)"), ["Neg", "Attention scale=0.25"]],
    ["a boolean mask", filled("-inf"), ["Attention scale=0.25"]],
    ["a causal comparison", causal("LessOrEqual(column, row)"), ["Attention is_causal=1 scale=0.25"]],
    [
      "weights that are an output",
      graphOf(`${SCORES} ${mixed("s")}`, HEADS.replaceAll("S", "5"), "float[B,4,L,8] y, float[B,4,L,5] w"),
      ["Attention qk_matmul_output_mode=3 scale=0.25"],
    ],
  ])("finds %s", async (_, graph, nodes) => {
    const fused = await fuseGraph(graph);
    expect([nodesIn(fused.bytes), fused.messages]).toEqual([nodes, []]);
    await expectSameRun(fused);
    expect((await fuse(await load(fused.bytes))).fused).toEqual([]);
  });

  it.each<[string, string]>([
    ["a mask that is the same for all queries", masked("float[B,1,1,S]", "t = Add(s, m)")],
    ["a mask of one axis", masked("float[S]", "t = Add(s, m)")],
    ["a mask that is the same for all keys", masked("float[L,1]", "t = Add(s, m)")],
    ["a diagonal that is not the causal one", causal("GreaterOrEqual(column, row)")],
    [
      "a condition in the shape of the scores",
      masked("bool[B,1,1,S]", `z = Shape(s) e = Expand(m, z) ${scalar("f", "-inf")} t = Where(e, s, f)`),
    ],
    [
      "heads that repeat as a block",
      graphOf(`${repeated("k", 1, [2, 1, 1, 1])} ${repeated("v", 1, [2, 1, 1, 1])} ${SCORES} ${mixed("s")}`, GROUPED),
    ],
  ])("adapts the inputs for %s", async (_, graph) => {
    const fused = await fuseGraph(graph);
    expect([nodesIn(fused.bytes).at(-1), fused.messages]).toEqual(["Attention scale=0.25", []]);
    await expectSameRun(fused);
  });

  it.each<[string, string]>([
    ["-3e38", filled(-3e38)],
    ["-1e9", filled(-1e9)],
    ["-10000", filled(-1e4)],
    [
      "a guard against NaN",
      graphOf(
        `${SCORES} ${scalar("f", "-inf")} ${scalar("z", 0)} b = Where(m, z, f) t = Add(s, b) p = Softmax(t)
         nan = IsNaN(p) w = Where(nan, z, p) y = MatMul(w, v)`,
        `${HEADS}, bool[B,1,L,S] m`,
      ),
    ],
  ])("keeps the result for a row that is hidden completely, with %s", async (_, graph) => {
    const fused = await fuseGraph(graph);
    expect([fused.fused, fused.messages]).toEqual([[{ operator: "Attention", count: 1 }], []]);
    await expectSameRun(fused, true);
  });

  it("keeps a softmax in float32 for float16 data", async () => {
    const { bytes } = await fuseGraph(layer(5, 2, 4, "float16"));
    expect(nodesIn(bytes).at(-1)).toBe("Attention kv_num_heads=2 q_num_heads=2 scale=0.5 softmax_precision=1");
  });

  it.each([
    [512, 12, 64],
    [4096, 32, 128],
    [64, 64, 64],
    [197, 3, 80],
    [512, 8, 64],
  ])("verifies %i tokens and %i heads of size %i", async (length, heads, size) => {
    const { opTypes, messages } = await fuseGraph(layer(length, heads, size));
    expect([opTypes, messages]).toEqual([["Expand", "Attention"], []]);
  });
});

describe("look-alikes of attention", () => {
  it.each<[string, string]>([
    ["not over the keys", graphOf(`${SCORES} w = Softmax <axis = 2> (s) y = MatMul(w, v)`)],
    ["scaled or capped after the mask", masked("float[L,S]", "u = Add(s, m) t = Mul(u, c)")],
    ["replaced by 0", filled(0)],
    ['"s" is needed elsewhere', filled(-1e9).replace("] y)", "] y, float[B,4,L,S] s)")],
    ["larger than the scores", masked("float[N,1,L,S]", "t = Add(s, m)").replace("float[B,4,L,8] y", "float[] y")],
    ["batch size", graphOf(`${SCORES} ${mixed("s")}`, "float[B,4,L,8] q, float[1,4,S,8] k, float[1,4,S,8] v")],
    ["number of heads", graphOf(`${SCORES} ${mixed("s")}`, "float[B,1,L,8] q, float[B,4,S,8] k, float[B,4,S,8] v")],
    ["round to float16", graphOf(`${SCORES} h = Cast <to = 10> (s) t = Cast <to = 1> (h) ${mixed("t")}`)],
    ['"raw" is needed elsewhere', graphOf(`${SCORES} ${mixed("s")}`, HEADS, "float[B,4,L,8] y, float[B,4,L,S] raw")],
  ])("stay with the reason: %s", async (reason, graph) => {
    const { fused, messages } = await fuseGraph(graph, 24, { verify: false });
    expect([fused, messages]).toEqual([[], [expect.stringContaining(reason)]]);
  });

  it("names the opset that it takes", async () => {
    const { atHigherOpset } = await fuseGraph(graphOf(`${SCORES} ${mixed("s")}`), 17);
    expect(atHigherOpset).toEqual([{ operator: "Attention", opset: 23, count: 1 }]);
  });

  it("warns of a soft cap before a mask, and leaves it for ONNX Runtime", async () => {
    const graph = masked("float[L,S]", `h = Tanh(s) ${scalar("cap", 2)} u = Mul(h, cap) t = Add(u, m)`);
    expect((await fuseGraph(graph)).fused).toEqual([]);
    const { bytes, findings } = await fuseGraph(graph, 24, { ops: ["Attention"] });
    expect(nodesIn(bytes)).toEqual(["Attention scale=0.5 softcap=2"]);
    expect(findings).toMatchObject([{ code: "runtime-deviates", severity: "warning" }]);
    for (const target of ["onnxruntime", "onnxruntime-cuda", { name: "board", operators: ["*"] }])
      for (const ops of [undefined, ["Attention"]])
        expect((await fuseGraph(graph, 24, { target, ops })).fused).toEqual([]);
  });
});

describe.each([
  ["static", { B: 2, L: 3, S: 5, P: 4 }],
  ["symbolic", {}],
  ["large", { B: 2, L: 700, S: 700, P: 100 }],
])("the expansion of Attention with %s sizes", (kind, sizes: Record<string, number | string>) => {
  const sized = (text: string): string => text.replace(/\b[BLSP]\b/g, (name) => String(sizes[name] ?? name));
  const packed = "float[B,L,32] q, float[B,L,16] k, float[B,L,16] v";
  const past = "float[B,2,P,8] pk, float[B,2,P,8] pv";

  it.each<[string, string, number]>([
    ["grouped heads", graphOf("y = Attention <softcap = 3.0> (q, kg, vg)", GROUPED), 23],
    ["a causal mask", graphOf("y = Attention <is_causal = 1> (q, k, v)", HEADS.replaceAll("S", "L")), 23],
    ["a boolean mask", graphOf("y = Attention(q, k, v, m)", `${HEADS}, bool[L,S] m`), 24],
    ["valid lengths", graphOf('y = Attention(q, k, v, "", "", "", n)', `${HEADS}, int64[B] n`), 24],
    [
      "a past",
      graphOf(
        'y, ck, cv = Attention <is_causal = 1, q_num_heads = 4, kv_num_heads = 2> (q, k, v, "", pk, pv)',
        `${packed}, ${past}`,
        "float[B,L,32] y, float[B,2,?,8] ck, float[B,2,?,8] cv",
      ),
      23,
    ],
    [
      "scores as an output",
      graphOf(
        'y, "", "", s = Attention <qk_matmul_output_mode = 2> (q, k, v, m)',
        `${HEADS}, float[L,S] m`,
        "float[B,4,L,8] y, float[B,4,L,S] s",
      ).replaceAll("S", "5"),
      23,
    ],
  ])("is undone with %s", async (_, graph, opset) => {
    for (const literal of [false, true]) {
      const result = await thereAndBack(sized(graph), opset, literal);
      const [node] = nodesIn(result.bytes).map((text) => text.replace(/ scale=\S+/, ""));
      expect([opTypesOf(result.bytes), node, result.messages]).toEqual([["Attention"], nodesIn(result.source)[0], []]);
      if (kind !== "large") await expectSameRun(result);
    }
  });
});

describe("where ONNX Runtime departs from the standard", () => {
  const square = HEADS.replaceAll("S", "L");
  const padded = graphOf("y = Attention <is_causal = 1> (q, k, v, m)", `${square}, float[B,1,L,L] m`);
  const withScores = (attributes: string, keys: string): string =>
    graphOf(`y, "", "", s = Attention <${attributes}> (q, k, v)`, HEADS, "float[B,4,L,8] y, float[B,4,L,S] s")
      .replaceAll("L", "3")
      .replaceAll("S", keys);

  it.each([
    ["a number of queries that may be 1", graphOf("y = Attention <is_causal = 1> (q, k, v)")],
    ["a second mask", padded],
    ["masked scores as an output", withScores("is_causal = 1, qk_matmul_output_mode = 2", "5")],
  ])("a causal mask stays an input beside %s", async (_, graph) => {
    const { bytes, messages } = await thereAndBack(graph);
    expect([nodesIn(bytes).at(-1), messages]).toEqual([expect.stringMatching(/^Attention(?!.*is_causal)/), []]);
  });

  it("--op asks for is_causal beside a second mask, and gets a warning", async () => {
    const { bytes, messages } = await thereAndBack(padded, 23, false, { ops: ["Attention"] });
    expect([opTypesOf(bytes), messages]).toEqual([["Attention"], [expect.stringContaining("is_causal and a mask")]]);
  });

  it.each([
    ["before the soft cap", withScores("softcap = 2.0, qk_matmul_output_mode = 1", "5")],
    ["number of keys is dynamic", withScores("qk_matmul_output_mode = 3", "S")],
  ])("no fourth output is made: %s", async (reason, graph) => {
    const { bytes, messages } = await thereAndBack(graph);
    expect(opTypesOf(bytes)).not.toContain("Attention");
    expect(messages).toEqual([expect.stringContaining(reason)]);
  });
});

it("keeps a causal mask that starts at the first key apart from valid lengths", async () => {
  const lengths = `${ints("axes", [1, 2, 3])} each = Unsqueeze(valid, axes) real = Less(column, each)
    ${scalar("shown", 0)} padding = Where(real, shown, f) u = Add(t, padding) w = Softmax(u)`;
  const graph = causal("GreaterOrEqual(row, column)")
    .replace("w = Softmax(t)", lengths)
    .replace("(", "(int64[B] valid, ");
  const fused = await fuseGraph(graph, 24, { ops: ["Attention"] });
  expect(fused.opTypes.at(-1)).toBe("Attention");
  await expectSameRun(fused);
});

it("undoes the default scale of a symbolic head size", async () => {
  const result = await thereAndBack(graphOf("y = Attention(q, k, v)").replaceAll("8]", "E]"));
  expect(nodesIn(result.bytes)).toEqual(["Attention"]);
});

it("fuses around the repeats of a symbolic number of heads", async () => {
  const inputs = "float[B,H,L,8] q, float[B,G,S,8] k, float[B,G,S,8] v";
  const result = await thereAndBack(graphOf("y = Attention(q, k, v)", inputs, "float[B,H,L,8] y"));
  expect([opTypesOf(result.bytes).at(-1), result.messages]).toEqual(["Attention", []]);
  await expectSameRun(result);
});

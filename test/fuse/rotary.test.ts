import { describe, expect, it } from "vitest";
import { fuse, load } from "../../src/index.ts";
import { ints } from "../support/models.ts";
import { expectSameRun, nodesIn, thereAndBack } from "./attention-models.ts";
import { fuseGraph } from "./support.ts";

const slice = (name: string, data: string, start: number, end: number, step = 1): string =>
  `${ints(`${name}0`, [start])} ${ints(`${name}1`, [end])} ${ints(`${name}2`, [-1])} ${ints(`${name}3`, [step])}
   ${name} = Slice(${data}, ${name}0, ${name}1, ${name}2, ${name}3)`;

const stacked = (name: string, first: string, second: string): string =>
  `${ints(`${name}0`, [-1])} ${name}1 = Unsqueeze(${first}, ${name}0) ${name}2 = Unsqueeze(${second}, ${name}0)
   ${name}3 = Concat <axis = -1> (${name}1, ${name}2) ${ints(`${name}4`, [0, 0, 0, 8])} ${name} = Reshape(${name}3, ${name}4)`;

const halves = (size = 8): string => `${slice("a", "x", 0, size / 2)} ${slice("b", "x", size / 2, size)}`;
const TURNED = "n = Neg(b) r = Concat <axis = -1> (n, a)";
const SUM = "p = Mul(x, cos) q = Mul(sin, r) y = Add(q, p)";
const TABLES = "cos = Cos(angles) sin = Sin(angles)";
const DOUBLED = `angles = Concat <axis = -1> (t, t) ${TABLES}`;
const ROTATE_HALF = `${halves()} ${TURNED} ${SUM}`;

const graphOf = (body: string, table = "1,1,L,4", data = "B,4,L,8"): string =>
  `(float[${data}] x, float[${table}] t) => (float[${data}] y) { ${body} }`;

/** Tables of 700 positions, which are looked up by the position of each token. */
function storedTables(entry: (position: number, feature: number) => number): string {
  const entries = Array.from({ length: 5600 }, (_, i) => entry(i >> 3, i & 7).toFixed(4));
  return `(float[B,4,L,8] x, int64[L] at) => (float[B,4,L,8] y) <float[700,8] table = {${entries}}> {
    angles = Gather(table, at) ${TABLES} ${ROTATE_HALF} }`;
}

describe("spellings of rotary embeddings", () => {
  it.each<[string, string, string]>([
    ["rotate-half", graphOf(`${DOUBLED} ${ROTATE_HALF}`), "RotaryEmbedding"],
    ["tables of rank 2", graphOf(`${DOUBLED} ${ROTATE_HALF}`, "L,4"), "RotaryEmbedding"],
    ["tables for each item", graphOf(`${DOUBLED} ${ROTATE_HALF}`, "B,1,L,4"), "RotaryEmbedding"],
    ["heads after the sequence", graphOf(`${DOUBLED} ${ROTATE_HALF}`, "L,1,4", "B,L,4,8"), "RotaryEmbedding"],
    ["data without heads", graphOf(`${DOUBLED} ${ROTATE_HALF}`, "L,4", "B,L,8"), "RotaryEmbedding num_heads=1"],
    ["a Split", graphOf(`${DOUBLED} a, b = Split <axis = 3, num_outputs = 2> (x) ${TURNED} ${SUM}`), "RotaryEmbedding"],
    [
      "tiled angles",
      graphOf(`${ints("c", [1, 1, 1, 2])} angles = Tile(t, c) ${TABLES} ${ROTATE_HALF}`),
      "RotaryEmbedding",
    ],
    ["stored tables", storedTables((position, feature) => Math.sin(position + (feature % 4))), "RotaryEmbedding"],
    [
      "neighbours as pairs",
      graphOf(
        `${stacked("angles", "t", "t")} ${TABLES} ${slice("a", "x", 0, 8, 2)} ${slice("b", "x", 1, 8, 2)}
         n = Neg(b) ${stacked("r", "n", "a")} ${SUM}`,
      ),
      "RotaryEmbedding interleaved=1",
    ],
    [
      "a part of the features",
      `(float[B,4,L,12] all, float[L,4] t) => (float[B,4,L,12] z) { ${slice("x", "all", 0, 8)} ${slice("rest", "all", 8, 12)}
       ${DOUBLED} ${ROTATE_HALF} z = Concat <axis = -1> (y, rest) }`,
      "RotaryEmbedding rotary_embedding_dim=8",
    ],
    [
      "each half by itself",
      graphOf(
        `cos = Cos(t) sin = Sin(t) ${halves()} ac = Mul(a, cos) bs = Mul(b, sin) bc = Mul(cos, b) as = Mul(a, sin)
         first = Sub(ac, bs) second = Add(bc, as) y = Concat <axis = 3> (first, second)`,
      ),
      "RotaryEmbedding",
    ],
  ])("finds %s", async (_, graph, node) => {
    const fused = await fuseGraph(graph);
    expect([nodesIn(fused.bytes).filter((text) => /^(Rotary|Mul)/.test(text)), fused.messages]).toEqual([[node], []]);
    await expectSameRun(fused);
    expect((await fuse(await load(fused.bytes))).fused).toEqual([]);
  });

  it.each([
    [4096, 32, 128],
    [64, 64, 64],
    [500, 5, 80],
  ])("verifies %i tokens and %i heads of size %i", async (length, heads, size) => {
    const body = `${DOUBLED} ${halves(size)} ${TURNED} ${SUM}`;
    const { fused, messages } = await fuseGraph(graphOf(body, `${length},${size / 2}`, `2,${heads},${length},${size}`));
    expect([fused, messages]).toEqual([[{ operator: "RotaryEmbedding", count: 1 }], []]);
  });
});

describe("look-alikes of rotary embeddings", () => {
  it.each<[string, string, string?]>([
    ["any tables", graphOf(`angles = Identity(t) ${TABLES} ${ROTATE_HALF}`, "L,8"), "the same angle"],
    [
      "one stored entry",
      storedTables((position, feature) => Number(position === 699 && feature === 7)),
      "the same angle",
    ],
    ["tables for neighbours", graphOf(`${stacked("angles", "t", "t")} ${TABLES} ${ROTATE_HALF}`), "the same angle"],
    ["angles for each head", graphOf(`${DOUBLED} ${ROTATE_HALF}`, "1,4,L,4"), "from head to head"],
    ["tables that may be larger", graphOf(`${DOUBLED} ${ROTATE_HALF}`, "N,1,L,4"), "another shape"],
    ["the sign", graphOf(`${DOUBLED} ${halves()} n = Neg(a) r = Concat <axis = -1> (b, n) ${SUM}`)],
    ["the order", graphOf(`${DOUBLED} ${halves()} n = Neg(a) r = Concat <axis = -1> (n, b) ${SUM}`)],
    ["uneven parts", graphOf(`${DOUBLED} ${slice("a", "x", 0, 2)} ${slice("b", "x", 2, 8)} ${TURNED} ${SUM}`)],
  ])("stay because of %s", async (_, graph, reason) => {
    const { fused, messages } = await fuseGraph(graph, 24, { verify: false });
    expect([fused, messages]).toEqual([[], reason ? [expect.stringContaining(reason)] : []]);
  });
});

describe.each([
  ["static", "2,3"],
  ["symbolic", "B,L"],
  ["large", "2,3000"],
])("the expansion of RotaryEmbedding with %s sizes", (kind, rows) => {
  const heads = rows.replace(",", ",4,");
  it.each<[string, string, number, boolean]>([
    ["", `${heads},8`, 4, false],
    ["<interleaved = 1>", `${heads},8`, 4, true],
    ["<num_heads = 4, rotary_embedding_dim = 4>", `${rows},32`, 2, true],
    ["<interleaved = 1, num_heads = 4>", `${rows},32`, 4, false],
    ["<interleaved = 1, rotary_embedding_dim = 4>", `${heads},8`, 2, false],
  ])("is undone with %s on [%s]", async (attributes, data, pairs, hasPositions) => {
    const table = `float[${hasPositions ? 4000 : rows},${pairs}]`;
    const result = await thereAndBack(
      `(float[${data}] x, ${table} cos, ${table} sin, int64[${rows}] at) => (float[${data}] y) {
        y = RotaryEmbedding ${attributes} (x, cos, sin${hasPositions ? ", at" : ""}) }`,
    );
    expect([nodesIn(result.bytes), result.messages]).toEqual([nodesIn(result.source), []]);
    if (kind !== "large") await expectSameRun(result);
  });
});

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { check, expand, fuse, load, verify } from "../../src/index.ts";
import { drawing } from "../../src/report/html/drawing.ts";
import { checkReport, refusalReport, rewriteReport, verifyReport } from "../../src/report/html/index.ts";
import { plot } from "../../src/report/html/plot.ts";
import { STYLESHEET_HASH } from "../../src/report/html/stylesheet.ts";
import { modelFromText } from "../support/encode-text.ts";
import { HOSTILE, hostileModel } from "./hostile.ts";

const fixture = (name) => load(readFileSync(`fixtures/${name}.onnx`), { name });
const modelOf = (graph) => load(modelFromText(`<ir_version: 9, opset_import: ["": 20]> ${graph}`));
const captures = (text, pattern) => Array.from(text.matchAll(pattern), ([, capture]) => capture);
const textOf = (page) => page.replace(/<style>.*<\/style>/s, "").replace(/(<[^>]*>|\s)+/g, " ");
const drawnOperators = (page) => captures(page, /class="graph" role="img" aria-label="([^"]*)"/g);

test("a page has the counts, both graphs of each rewrite and a plot", async () => {
  const page = rewriteReport(await expand(await fixture("activations")));
  expect(textOf(page)).toMatch(/Nodes 4 → \d+ .* Mish 1 → 0 .* MatMul 2 → 2/);
  expect(drawnOperators(page).slice(0, 2)).toEqual(["Mish", "Softplus, Tanh, Mul"]);
  expect(captures(page, /class="plot" role="img" aria-label="([^"]*)"/g)).toEqual(
    Array(2).fill("Error by input value"),
  );
  expect(page).not.toMatch(/NaN|undefined/);
});

test("a fusion is drawn with its constants in place", async () => {
  const page = rewriteReport(await fuse(await fixture("spelled-out")));
  expect(drawnOperators(page)).toEqual(expect.arrayContaining(["Abs, Add, Div", "Softsign"]));
  expect(textOf(page)).toContain("Add (•, 1)");
});

test("the policy admits the stylesheet and nothing else", async () => {
  const page = rewriteReport(await expand(await fixture("encoder")));
  const [stylesheet] = captures(page, /<style>(.*)<\/style>/gs);
  expect(STYLESHEET_HASH).toBe(`sha256-${createHash("sha256").update(stylesheet).digest("base64")}`);
  expect(page).toContain(`content="default-src 'none'; style-src '${STYLESHEET_HASH}';`);
  expect(page).not.toMatch(/<script|\b(src|href|style)=|url\(/);
});

test("a page claims no verification that did not happen", async () => {
  const unverified = rewriteReport(await expand(await fixture("activations"), { verify: false }));
  expect(new Set(captures(unverified, /class="badge \w+">([^<]*)/g))).toEqual(new Set(["not verified"]));
  const deviating = rewriteReport(await expand(await fixture("encoder"), { literal: true }));
  expect(deviating).not.toContain("Largest error");
  expect(textOf(deviating)).toMatch(
    /encoder numbers change .* literal-deviates .* LayerNormalization 1 place different/,
  );
});

test("rewrites that differ only in their attributes share a drawing", async () => {
  const model = await modelOf("g (float[4] x) => (float[4] y) { a = Elu <alpha = 2.0> (x)  b = Elu(a)  y = Elu(b) }");
  const page = rewriteReport(await expand(model, { ops: ["Elu"] }));
  expect(drawnOperators(page)).toHaveLength(2);
  expect(textOf(page)).toContain("expand Elu 3 places");
});

test("verify draws the regions that are equal, and first the one that is not", async () => {
  const [first, second] = await Promise.all([
    modelOf("g (float[4] x) => (float[4] y) { a = Mish(x)  n = Neg(a)  y = Sigmoid(n) }"),
    modelOf("g (float[4] x) => (float[4] y) { s = Softplus(x)  t = Tanh(s)  a = Mul(x, t)  n = Neg(a)  y = Erf(n) }"),
  ]);
  const page = verifyReport(await verify(first, second));
  expect(textOf(page)).toMatch(/Verdict different .* They first part here/);
  expect(drawnOperators(page)).toEqual(["Sigmoid", "Erf", "Mish", "Softplus, Tanh, Mul"]);
});

test("check lists the models that failed first", async () => {
  const [good, bad] = [await check(await fixture("activations")), await check(await fixture("encoder"), { opset: 18 })];
  expect(textOf(checkReport({ good, bad }))).toMatch(/Passed 1 Failed 1 .* failed bad .* error .* passed good/);
});

test("names from a model stay text", async () => {
  const model = await load(hostileModel(), { name: HOSTILE });
  const result = await expand(model);
  const pages = [
    rewriteReport(result),
    verifyReport(await verify(model, result.model)),
    checkReport({ [HOSTILE]: await check(model, { targets: ["tensorrt-8.6"] }) }),
    refusalReport("expand", model, await expand(model, { target: "tensorrt-8.6" }).catch((error) => error)),
  ];
  for (const page of pages) {
    expect(captures(page, /(&#60;script&#62;alert)/g).length).toBeGreaterThan(2);
    for (const raw of ["<img", "<script", `"'>`, "&lt;", "\u202e", "\x1b"]) expect(page).not.toContain(raw);
  }
});

test("a graph that is too large to read is not laid out", () => {
  const boxes = Array(5000).fill({ kind: "operator", title: "Add", details: [] });
  const arrows = boxes.slice(1).map((_, i) => [i, i + 1]);
  expect(textOf(drawing({ boxes, arrows }).source)).toContain("Not drawn: 5,000 nodes and 4,999 edges.");
});

test("a plot sets larger errors higher, with zero and infinity at the ends", () => {
  const errors = [0, 1e-8, 1e-6, 1e-4, Infinity];
  const { source } = plot({ axis: "input", points: errors.map((error, x) => ({ x, before: 0, after: error })) });
  const [, dots] = captures(source, /class="dots" d="([^"]*)"/g);
  const heights = captures(dots, / ([\d.]+)h0/g).map(Number);
  const heightOf = (tick) => Number(new RegExp(`M\\S+ ([\\d.]+)H[^>]*>\\s*<text[^>]*>${tick}<`).exec(source)[1]);
  expect(heights).toEqual(["0", "1e-8", "1e-6", "1e-4", "inf/NaN"].map(heightOf));
  expect(heights).toEqual(heights.toSorted((a, b) => b - a));
});

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import { modelFromText } from "../support/encode-text.ts";
import { launchChromium, visit } from "./chromium.ts";

const WITHOUT_WEBASSEMBLY = "default-src 'none'; script-src 'self'; connect-src 'self'";
/** onnxruntime-web needs this one addition. */
const WITH_WEBASSEMBLY = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'";
const RUNTIME_FILES = ["ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"];

const scripts = { "/app.mjs": readFileSync("test/browser/app.mjs") };
let browser: Awaited<ReturnType<typeof launchChromium>>;

beforeAll(async () => {
  // The package's own name resolves through its "exports", as it does for a user's bundler.
  const { outputFiles } = await build({
    entryPoints: { "onnx-fn": "onnx-fn", report: "onnx-fn/report" },
    outdir: "site",
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    platform: "browser",
    write: false,
  });
  for (const { path, contents } of outputFiles) scripts[`/${basename(path)}`] = contents;
  for (const name of RUNTIME_FILES) scripts[`/${name}`] = readFileSync(`node_modules/onnxruntime-web/dist/${name}`);
  browser = await launchChromium();
});

afterAll(() => browser?.close());

async function runInPage(job, policy, graph, x) {
  const files = {
    ...scripts,
    "/index.html": `<!doctype html><body id="${job}"><script type="module" src="/app.mjs"></script>`,
    "/model.onnx": modelFromText(`<ir_version: 8, opset_import: ["": 18]> ${graph}`),
    "/x.bin": new Uint8Array(x.buffer),
  };
  const { page, violations } = await visit(browser, files, { policy });
  return { ...(await page.evaluate(() => globalThis.outcome)), violations };
}

test("a page expands a model for webgpu and onnxruntime-web runs it, with no breach of a strict policy", async () => {
  const x = Float32Array.of(-100, -20, -3, -0.5, 0, 0.25, 1, 7, 100);
  const graph = "g (float[n] x) => (float[n] y) { m = Mish(x)  y = Softsign(m) }";
  const outcome = await runInPage("expand-and-run", WITH_WEBASSEMBLY, graph, x);

  expect(outcome.statuses).toEqual(["fallback", "supported"]);
  expect(outcome.operators.filter((name) => ["Mish", "Softplus", "Softsign"].includes(name))).toEqual([]);
  expect(outcome.verified).toBeGreaterThanOrEqual(2);
  expect(outcome.report).toContain("expand Mish");
  const mish = (value) => value * Math.tanh(Math.log1p(Math.exp(value)));
  expect(outcome.y).toEqual(Array.from(x, (value) => expect.closeTo(mish(value) / (1 + Math.abs(mish(value))), 6)));
  expect(outcome.violations).toEqual([]);
});

test.each([
  ["allowed", WITH_WEBASSEMBLY, []],
  ["forbidden", WITHOUT_WEBASSEMBLY, ["script-src wasm-eval"]],
])("the evaluator multiplies large matrices where WebAssembly is %s", async (_, policy, violations) => {
  const side = 96;
  const x = Float32Array.from({ length: side * side }, (_, i) => ((i * i) % 7) - 3);
  const graph = "g (float[n, n] x) => (float[n, n] y) { p = MatMul(x, x)  y = MatMul(p, x) }";
  const outcome = await runInPage("evaluate", policy, graph, x);

  const timesX = (a) =>
    Array.from(x, (_, i) => {
      let sum = 0;
      for (let k = 0; k < side; k++) sum += a[i - (i % side) + k] * x[k * side + (i % side)];
      return sum;
    });
  expect(outcome.y).toEqual(timesX(timesX(x)));
  // It asks for WebAssembly once, and remembers a refusal.
  await expect.poll(() => outcome.violations).toEqual(violations);
});

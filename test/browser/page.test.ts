import {
  closeSync,
  ftruncateSync,
  mkdtempSync,
  openSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { load, run } from "../../src/node/index.ts";
import { tensorOf } from "../../src/tensor/tensor.ts";
import { HOSTILE, hostileModel } from "../report/hostile.ts";
import { parseModel } from "../support/encode-text.ts";
import { cli, modelFromObject, modelFromText, runInOnnxruntime } from "../support/index.ts";
import { launchChromium, visit } from "./chromium.ts";

const PAGE = "dist/onnx-fn.html";
const folder = mkdtempSync(join(tmpdir(), "onnx-fn-page-"));
let browser: Awaited<ReturnType<typeof launchChromium>>;

beforeAll(async () => {
  browser = await launchChromium();
});

afterAll(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

function written(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

const open = (options) => visit(browser, { "/index.html": readFileSync(PAGE) }, options);

async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.click(`a[download="${name}"]`)]);
  await file.saveAs(join(folder, "out", name));
  return join(folder, "out", name);
}

const ACTIVATIONS = `<ir_version: 8, opset_import: ["": 18]> g (float[batch,3] x) => (float[batch,3] y) { m = Mish(x) y = Softsign(m) }`;

/** Mish of x times a vector of weights that lies in `weights.bin`. */
function withDataFile(length) {
  const model = parseModel(`<ir_version: 8, opset_import: ["": 18]>
    g (float[1] x) => (float[${length}] y) <float[1] w = {0}> { m = Mish(x) y = Mul(m, w) }`);
  const externalData = [{ key: "location", value: "weights.bin" }];
  Object.assign(model.graph.initializer[0], { dims: [length], floatData: [], dataLocation: "EXTERNAL", externalData });
  return written("external.onnx", modelFromObject(model));
}

const mish = (x) => x * Math.tanh(Math.log1p(Math.exp(x)));

test("a model is fitted to a runtime, and the download runs in onnxruntime-web and equals the command's", async () => {
  const { page, requests, violations } = await open();
  const input = written("my model.onnx", modelFromText(ACTIVATIONS));
  await page.setInputFiles("#picker", input);
  await page.fill("[name=size]", "1");
  await page.locator("[name=size]").blur();
  await page.click("#runtime-tensorrt-8\\.6 summary:has-text('loads once fitted')");
  await page.click("text=Fit it to tensorrt-8.6");
  const bytes = readFileSync(await download(page, "my model.expanded.onnx"));

  const { y } = await runInOnnxruntime(bytes, { x: tensorOf("float32", [1, 3], [-2, 0, 3]) });
  expect(Array.from(y.data)).toEqual([-2, 0, 3].map((x) => expect.closeTo(mish(x) / (1 + Math.abs(mish(x))), 6)));
  expect(await page.textContent("#result")).toContain("expand Mish");
  expect(await page.textContent("#command")).toBe(
    "npx onnx-fn expand 'my model.onnx' --target tensorrt-8.6 --dim batch=1",
  );
  cli(["expand", input, "--target", "tensorrt-8.6", "--dim", "batch=1"]);
  expect(bytes.equals(readFileSync(join(folder, "my model.expanded.onnx")))).toBe(true);
  expect(requests.filter((url) => !url.startsWith("blob:"))).toEqual(["/index.html"]);
  expect(violations).toEqual([]);
});

test("the policy forbids a connection, even to the page's own host", async () => {
  const { page, violations } = await open();
  expect(
    await page.evaluate(() =>
      fetch("/index.html").then(
        () => "sent",
        () => "refused",
      ),
    ),
  ).toBe("refused");
  await expect.poll(() => violations).toEqual([expect.stringContaining("connect-src")]);
});

test("from disk and by keyboard alone, the sample is simplified on a phone's width", async () => {
  const page = await browser.newPage({ viewport: { width: 360, height: 700 }, colorScheme: "dark" });
  onTestFinished(() => page.close());
  await page.goto(pathToFileURL(resolve(PAGE)).href);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("Tab", "Tab", "Enter");
  await page.waitForSelector("#run");
  await press("Tab", "Tab", "ArrowUp", "ArrowUp", "Enter");
  await page.waitForSelector('a[download="encoder.simplified.onnx"]');
  expect(await page.evaluate(() => document.activeElement.textContent)).toBe("Result");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("a missing data file is named, can be added, and comes back with the result", async () => {
  const { page } = await open();
  await page.setInputFiles("#picker", withDataFile(2));
  await page.waitForSelector('text=the data file "weights.bin" was not found');
  await page.setInputFiles("#picker", written("weights.bin", new Uint8Array(Float32Array.of(2, -3).buffer)));
  await page.fill("#opset", "13");
  await page.click("#run");
  await download(page, "external.expanded.onnx.data");
  const model = await load(await download(page, "external.expanded.onnx"));
  const { y } = (await run(model, { x: tensorOf("float32", [1], [1]) })).outputs;
  expect(Array.from(y.data)).toEqual([2, -3].map((weight) => expect.closeTo(weight * mish(1), 5)));
});

test("a gibibyte of weights is passed on without being read", async () => {
  const { page } = await open();
  const descriptor = openSync(join(folder, "weights.bin"), "w");
  ftruncateSync(descriptor, 2 ** 30);
  closeSync(descriptor);
  await page.setInputFiles("#picker", [withDataFile(2 ** 28), join(folder, "weights.bin")]);
  await page.fill("#opset", "13");
  await page.click("#run");
  await page.waitForSelector("text=Download external.expanded.onnx.data (1.07 GB)");
  expect(statSync(await download(page, "external.expanded.onnx")).size).toBeLessThan(1000);
});

test("errors read as on the command line", async () => {
  const { page } = await open();
  const pointer = written("pointer.onnx", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n");
  await page.setInputFiles("#picker", pointer);
  const shown = await page.textContent("#model pre");
  expect(shown.trim()).toBe(cli(["inspect", pointer]).stderr.replace(pointer, "pointer.onnx").trim());
  await page.setInputFiles("#picker", written("plain.onnx", modelFromText(ACTIVATIONS)));
  await page.fill("#opset", "3");
  await page.click("#run");
  expect(await page.textContent("#result pre")).toContain("error[invalid-opset]");
});

test("work can be cancelled, and the page goes on", async () => {
  const { page } = await open();
  await page.click("#sample");
  await page.waitForSelector("#run");
  await page.evaluate(() => {
    for (const id of ["run", "cancel"]) document.getElementById(id).click();
  });
  expect([await page.textContent("#status"), await page.textContent("#result")]).toEqual(["Cancelled.", ""]);
  await page.click("#run");
  await page.waitForSelector("a[download]");
});

test("names from a model stay text", async () => {
  const { page, violations } = await open();
  await page.setInputFiles("#picker", {
    name: `${HOSTILE.replaceAll("/", "")}.onnx`,
    mimeType: "",
    buffer: Buffer.from(hostileModel()),
  });
  await page.check("[value=standard]");
  await page.click("#run");
  await page.waitForSelector("#result h2");
  expect(await page.locator("main img, main script").count()).toBe(0);
  expect(violations).toEqual([]);
});

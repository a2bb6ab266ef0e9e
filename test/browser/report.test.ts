import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { check, expand, load, verify } from "../../src/index.ts";
import { checkReport, rewriteReport, verifyReport } from "../../src/report/html/index.ts";
import { HOSTILE, hostileModel } from "../report/hostile.ts";
import { launchChromium, visit } from "./chromium.ts";

let browser: Awaited<ReturnType<typeof launchChromium>>;
let files: Record<string, string>;

beforeAll(async () => {
  files = { "/index.html": rewriteReport(await expand(await load(readFileSync("fixtures/encoder.onnx")))) };
  browser = await launchChromium();
});

afterAll(() => browser?.close());

test.each([
  ["light", true],
  ["dark", false],
])("a report follows the %s colour scheme, and asks for nothing else", async (colorScheme, isBright) => {
  const { page, requests, violations } = await visit(browser, files, { colorScheme });
  const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const [, red] = /^rgb\((\d+)/.exec(background);
  expect(Number(red) > 128).toBe(isBright);
  expect(requests).toEqual(["/index.html"]);
  expect(violations).toEqual([]);
});

test("a report fits a narrow window, and each label fits its box", async () => {
  const { page } = await visit(browser, files, { viewport: { width: 360, height: 700 } });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  const margins = await page.$$eval(".graph text", (texts) =>
    texts.map((text) => text.parentNode.querySelector("rect").getBBox().width - text.getBBox().width),
  );
  expect(margins.length).toBeGreaterThan(20);
  expect(Math.min(...margins)).toBeGreaterThan(0);
});

test("the browser reads hostile names as text", async () => {
  const model = await load(hostileModel(), { name: HOSTILE });
  const result = await expand(model);
  const checked = await check(model, { targets: ["tensorrt-8.6"] });
  const reports = [
    rewriteReport(result),
    verifyReport(await verify(model, result.model)),
    checkReport({ [HOSTILE]: checked }),
  ];
  for (const report of reports) {
    const { page, violations } = await visit(browser, { "/index.html": report });
    expect(await page.locator("img, script").count()).toBe(0);
    expect(await page.textContent("h1")).toContain("<script>alert(1)</script>&lt;\\u202e\\x1b");
    expect(violations).toEqual([]);
  }
});

// Opens a model in the page and moves it to opset 13. Prints the seconds of each step, as JSON.
import { execSync } from "node:child_process";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

async function secondsOf(step) {
  const start = performance.now();
  await step();
  return (performance.now() - start) / 1000;
}

const executablePath = process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  // This looks at every frame, where `waitForSelector` would sleep for up to half a second.
  const shown = (selector) => page.waitForFunction((one) => document.querySelector(one)?.checkVisibility(), selector);
  await page.goto(pathToFileURL(resolve("dist/onnx-fn.html")).href);
  const opening = await secondsOf(async () => {
    await page.setInputFiles("#picker", process.argv[2]);
    await shown("#run");
  });
  await page.fill("#opset", "13");
  const rewriting = await secondsOf(async () => {
    await page.click("#run");
    await shown("a[download]");
  });
  console.log(JSON.stringify({ opening, rewriting }));
} finally {
  await browser.close();
}

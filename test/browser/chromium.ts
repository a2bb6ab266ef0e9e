import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";
import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";

const MEDIA_TYPES = { ".html": "text/html", ".mjs": "text/javascript", ".wasm": "application/wasm" };

export function launchChromium() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("Install chromium, or set CHROMIUM to the browser's path.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Serves `files`, by path, on the loopback address for the present test. Returns the origin. */
async function serve(files, headers) {
  const server = createServer(({ url }, response) => {
    const type = MEDIA_TYPES[extname(url)] ?? "application/octet-stream";
    response.writeHead(url in files ? 200 : 404, { ...headers, "Content-Type": type }).end(files[url]);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Opens /index.html of `files`. The lists fill with what the page asks for, and with what a policy refuses it. */
export async function visit(browser, files, { policy, ...pageOptions } = {}) {
  const origin = await serve(files, policy ? { "Content-Security-Policy": policy } : {});
  const page = await browser.newPage(pageOptions);
  onTestFinished(() => page.close());
  const [requests, violations] = [[], []];
  page.on("request", (request) => requests.push(request.url().replace(origin, "")));
  await page.exposeFunction("onViolation", (violation) => violations.push(violation));
  await page.addInitScript(() =>
    addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI }) =>
      onViolation(`${effectiveDirective} ${blockedURI}`),
    ),
  );
  await page.goto(`${origin}/index.html`);
  return { page, requests, violations };
}

// Builds dist/onnx-fn.html: one file with its script, its worker and its styles, under a policy that admits no more.
// It runs after build.mjs, which gathers the licences of the libraries.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { inlineProfiles } from "./profiles/bundle-profiles.mjs";

async function bundle(entry, options) {
  const common = { bundle: true, minify: true, target: "es2023", write: false, logLevel: "warning" };
  const { outputFiles } = await build({ ...common, entryPoints: [entry], plugins: [inlineProfiles], ...options });
  return outputFiles[0].text;
}

const hashOf = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const notices = readFileSync("dist/THIRD-PARTY-LICENSES.txt", "utf8");
const stylesheetModule = await bundle("src/report/html/stylesheet.ts", { format: "esm" });
const { STYLESHEET } = await import(`data:text/javascript,${encodeURIComponent(stylesheetModule)}`);
const define = {
  WORKER_SOURCE: JSON.stringify(await bundle("src/page/worker.ts")),
  SAMPLE_MODEL: JSON.stringify(readFileSync("fixtures/encoder.onnx", "base64")),
};
// Within a script element, the start of an HTML comment changes where the script ends.
const script = (await bundle("src/page/main.ts", { define })).replaceAll("<!--", "\\x3c!--");
const pageStyle = await bundle("src/page/page.css");
const policy = [
  "default-src 'none'",
  `script-src ${hashOf(script)} 'wasm-unsafe-eval'`,
  `style-src ${hashOf(STYLESHEET.source)} ${hashOf(pageStyle)}`,
  "worker-src blob:",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
];
const page = `<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>onnx-fn: get an ONNX model running</title><link rel="icon" href="data:,">
<style>${STYLESHEET.source}</style><style>${pageStyle}</style></head>
<body>${readFileSync("src/page/body.html", "utf8")}<script>${script}</script></body></html>
<!--\n${notices.replaceAll("--", "- -")}\n-->
`;
writeFileSync("dist/onnx-fn.html", page);

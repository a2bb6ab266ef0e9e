// Builds dist/: the command line as one file with its compiled code, for a fast start, and the library.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build, transform } from "esbuild";
import loader from "../bin/load-bundle.js";
import { inlineProfiles, profilesAsFiles } from "./profiles/bundle-profiles.mjs";

/** Libraries load these at once, for features that we do not use; they cost a tenth of a small job's time. */
const UNUSED = {
  "node:child_process": "module.exports = {};",
  long: "module.exports = null;",
};

const withoutUnused = {
  name: "without-unused",
  setup(bundler) {
    bundler.onResolve({ filter: /^(node:child_process|long)$/ }, ({ path }) => ({ path, namespace: "unused" }));
    bundler.onLoad({ filter: /./, namespace: "unused" }, ({ path }) => ({ contents: UNUSED[path] }));
  },
};

const common = { bundle: true, target: "es2023", logLevel: "warning", plugins: [inlineProfiles] };

/** Only local names are shortened, in a second step, so that a stack trace still names its functions. */
async function buildCommandLine() {
  const { outputFiles } = await build({
    ...common,
    entryPoints: ["src/cli/main.ts"],
    write: false,
    platform: "node",
    format: "cjs",
    minifySyntax: true,
    plugins: [withoutUnused, profilesAsFiles()],
    define: { "import.meta.url": "__filename" },
  });
  const { code } = await transform(outputFiles[0].text, {
    minifyWhitespace: true,
    minifyIdentifiers: true,
    lineLimit: 500,
    legalComments: "eof",
  });
  mkdirSync("dist", { recursive: true });
  writeFileSync("dist/cli.js", `(function (require, module, __filename) { "use strict";\n${code}})\n`);
}

const caches = ["cli", ...loader.OWN_CACHES];

for (const stale of ["dist/lib", ...caches.map((name) => `dist/${name}.cache`)])
  rmSync(stale, { recursive: true, force: true });
await Promise.all([
  buildCommandLine(),
  build({
    ...common,
    entryPoints: ["src/report/html/pages.ts"],
    outfile: "dist/report.cjs",
    platform: "node",
    format: "cjs",
  }),
  build({
    ...common,
    entryPoints: { index: "src/index.ts", node: "src/node/index.ts", report: "src/report/html/index.ts" },
    outdir: "dist/lib",
    format: "esm",
    splitting: true,
    packages: "external",
    platform: "neutral",
  }),
]);
for (const name of caches) {
  execFileSync(process.execPath, ["scripts/write-code-cache.cjs", name], {
    stdio: ["ignore", "ignore", "inherit"],
  });
}

// The command line's bundles hold its dependencies, whose licences must go with them. dagre has graphlib built in.
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const notices = [...Object.keys(dependencies), "@dagrejs/graphlib"].map((name) => {
  const file = readdirSync(`node_modules/${name}`).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name}\n\n${readFileSync(`node_modules/${name}/${file}`, "utf8")}`;
});
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices.join("\n\n"));

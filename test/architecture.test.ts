import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize, sep } from "node:path";
import { expect, test } from "vitest";
import { VERSION } from "../src/version.ts";

/** The first column of the architecture page's table of layers. */
const LAYERS = Array.from(
  readFileSync("docs/architecture.md", "utf8").matchAll(/^\| `(\w+\/|\w+\.ts)` \|/gm),
  ([, name]) => name.replace("/", ""),
);

const sources = readdirSync("src", { recursive: true }).filter((path) => path.endsWith(".ts"));
const layerOf = (path) => path.split(sep)[0];
const imports = sources.flatMap((file) =>
  Array.from(readFileSync(join("src", file), "utf8").matchAll(/(?:from |import\()"([^"]+)"/g), ([, target]) => ({
    file,
    target,
  })),
);
const inner = imports
  .filter(({ target }) => target.startsWith("."))
  .map(({ file, target }) => ({ file, target: normalize(join(dirname(file), target)) }));

test("the architecture page lists exactly the layers that there are", () => {
  expect([...new Set(sources.map(layerOf))].sort()).toEqual([...LAYERS].sort());
});

test("imports point up the list of layers", () => {
  expect(inner.filter(({ file, target }) => LAYERS.indexOf(layerOf(target)) > LAYERS.indexOf(layerOf(file)))).toEqual(
    [],
  );
});

test("lowerings import no kernel and no inference rule, so that those are a check on them", () => {
  expect(
    inner.filter(
      ({ file, target }) => layerOf(file) === "lowerings" && ["evaluate", "infer"].includes(layerOf(target)),
    ),
  ).toEqual([]);
});

test("only node/ and cli/ need Node.js", () => {
  expect(
    imports.filter(({ file, target }) => target.startsWith("node:") && !["node", "cli"].includes(layerOf(file))),
  ).toEqual([]);
});

test("the version is that of the package", () => {
  expect(VERSION).toBe(JSON.parse(readFileSync("package.json", "utf8")).version);
});

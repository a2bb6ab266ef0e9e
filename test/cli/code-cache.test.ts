import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { crc32 } from "node:zlib";
import { expect, test } from "vitest";
import { VERSION } from "../../src/version.ts";
import { scratchFolder } from "../support/cli.ts";

/** A copy of the built command line, as a package manager would place it. */
function installed() {
  const cwd = scratchFolder();
  for (const path of [
    "bin",
    "dist/cli.js",
    "dist/cli.cache",
    "dist/run.cache",
    "dist/check.cache",
    "dist/fuse.cache",
    "dist/profiles",
  ])
    cpSync(path, join(cwd, path), { recursive: true });
  const node = (...words) => spawnSync(process.execPath, words, { cwd, encoding: "utf8" });
  const report = (command) =>
    `console.log(require('./bin/load-bundle.js').loadBundle('${command}').script.cachedDataRejected ?? 'not offered')`;
  return {
    edit: (path, change) => writeFileSync(join(cwd, path), change(readFileSync(join(cwd, path)))),
    remove: (path) => rmSync(join(cwd, path)),
    withReport: () => node("bin/onnx-fn.js", "check", resolve("fixtures/activations.onnx"), "--report", "r.html"),
    version: () => node("bin/onnx-fn.js", "--version"),
    cacheRejection: (prelude = "", command = "expand") => node("--eval", `${prelude};${report(command)}`).stdout.trim(),
  };
}

const WORKS = { status: 0, stdout: `${VERSION}\n`, stderr: "" };

test.runIf(crc32)("the Node.js that built the cache uses it, wherever the package lies", () => {
  expect(installed().cacheRejection()).toBe("false");
});

test.runIf(crc32).each(["run", "check", "fuse"])("%s has a cache of its own", (command) => {
  const { remove, cacheRejection } = installed();
  remove("dist/cli.cache");
  expect(cacheRejection("", command)).toBe("false");
});

test("another release of Node.js with the same V8 is not offered the cache", () => {
  expect(installed().cacheRejection("Object.defineProperty(process.versions, 'node', { value: '20.0.0' })")).toBe(
    "not offered",
  );
});

test.each([
  ["empty", () => ""],
  ["truncated", (cache) => cache.subarray(0, cache.length >> 1)],
  ["damaged", (cache) => cache.fill(0xff, 1000, 100_000)],
])("a cache that is %s changes nothing", (_, change) => {
  const { edit, version } = installed();
  edit("dist/cli.cache", change);
  expect(version()).toMatchObject(WORKS);
});

test("a missing cache changes nothing", () => {
  const { remove, version } = installed();
  remove("dist/cli.cache");
  expect(version()).toMatchObject(WORKS);
});

test("an edit of the bundle that keeps its length takes effect", () => {
  const { edit, version } = installed();
  const other = VERSION.replace(/\d/g, "9");
  edit("dist/cli.js", (bundle) => bundle.toString().replaceAll(`"${VERSION}"`, `"${other}"`));
  expect(version().stdout).toBe(`${other}\n`);
});

test.each([
  ["missing", ({ remove }) => remove("dist/cli.js")],
  ["truncated", ({ edit }) => edit("dist/cli.js", (bundle) => bundle.subarray(0, 5000))],
])("a bundle that is %s gives two lines and no stack trace", (_, damage) => {
  const copy = installed();
  damage(copy);
  expect(copy.version()).toMatchObject({
    status: 3,
    stderr: expect.stringMatching(/^error.*cannot start: .*\n.*install it again.*\n$/),
  });
});

test("a missing bundle for reports gives two lines too", () => {
  expect(installed().withReport()).toMatchObject({
    status: 3,
    stderr: expect.stringMatching(/^error.*report\.cjs'\n.*install onnx-fn again\n+$/),
  });
});

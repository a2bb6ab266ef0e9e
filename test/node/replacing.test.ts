import fs, { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { basename, join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { writeAtomically } from "../../src/node/atomic-file.ts";
import { memorySource } from "../../src/tensor/bytes.ts";
import { scratchFolder } from "../support/cli.ts";

/** Records the calls that order a replacement. `refuses` stands in for Windows, which fails some renames. */
const system = { calls: [], refuses: undefined };

beforeEach(() => {
  Object.assign(system, { calls: [], refuses: undefined });
  const { fsync, fsyncSync, renameSync } = fs;
  const recorded =
    (sync) =>
    (descriptor, ...rest) => {
      system.calls.push(fs.fstatSync(descriptor).isDirectory() ? "sync folder" : "sync file");
      return sync(descriptor, ...rest);
    };
  const rename = (from, to) => {
    if (system.refuses?.(from, fs.existsSync(to))) throw Object.assign(new Error("refused"), { code: "EPERM" });
    system.calls.push(`rename to ${basename(to)}`);
    renameSync(from, to);
  };
  const use = (functions) => {
    Object.assign(fs, functions);
    syncBuiltinESMExports();
  };
  use({ fsync: recorded(fsync), fsyncSync: recorded(fsyncSync), renameSync: rename });
  return () => use({ fsync, fsyncSync, renameSync });
});

const source = memorySource(Buffer.from("new"));
const writeBoth = (folder) => writeAtomically(["data", "model"].map((name) => ({ path: join(folder, name), source })));
const contentsOf = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));

function folderWithModel() {
  const folder = scratchFolder();
  writeFileSync(join(folder, "model"), "old");
  return folder;
}

test.skipIf(process.platform === "win32")("all files are on disk before one replaces another", async () => {
  await writeBoth(folderWithModel());
  expect(system.calls).toEqual([
    "sync file",
    "sync file",
    "rename to data",
    "sync folder",
    "rename to model",
    "sync folder",
  ]);
});

test("new files do not wait for the disk", async () => {
  await writeBoth(scratchFolder());
  expect(system.calls).toEqual(["rename to data", "rename to model"]);
});

test("a file that cannot be renamed over is moved aside first", async () => {
  const folder = folderWithModel();
  system.refuses = (_, replaces) => replaces;
  await writeBoth(folder);
  expect(system.calls).toContainEqual(expect.stringMatching(/\.tmp\.old$/));
  expect(contentsOf(folder)).toEqual({ data: "new", model: "new" });
});

test.each([
  ["the old file cannot be moved", (from, replaces) => replaces || basename(from) === "model"],
  ["the new file cannot be moved", (from) => /^\.model.*\.tmp$/.test(basename(from))],
])("nothing changes if %s", async (_, refuses) => {
  const folder = folderWithModel();
  system.refuses = refuses;
  await expect(writeBoth(folder)).rejects.toMatchObject({ code: "unwritable-file" });
  expect(contentsOf(folder)).toEqual({ model: "old" });
});

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, truncateSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN, cli, scratchFolder } from "../support/cli.ts";
import { modelFromObject, objectFromModel } from "../support/models.ts";
import { externalModel, writeExternalModel } from "./external-model.ts";

/** A folder with an earlier output, and an input whose data takes a while to copy. That file is a hole on disk. */
function folderWithWork(megabytes) {
  const folder = scratchFolder();
  writeExternalModel(join(folder, "small.onnx"), "small.bin");
  cli(["expand", "small.onnx", "-o", "out.onnx"], { cwd: folder });
  const model = objectFromModel(externalModel("large.bin"));
  const externalData = [{ key: "location", value: "large.bin" }];
  model.graph.initializer.push({
    name: "unused",
    dataType: 2,
    dims: [megabytes << 20],
    dataLocation: "EXTERNAL",
    externalData,
  });
  writeFileSync(join(folder, "large.onnx"), modelFromObject(model));
  writeFileSync(join(folder, "large.bin"), "");
  truncateSync(join(folder, "large.bin"), megabytes << 20);
  return folder;
}

const outputIn = (folder) => ["out.onnx", "out.onnx.data"].map((name) => readFileSync(join(folder, name)));
const WORDS = [BIN, "expand", "large.onnx", "-o", "out.onnx"];

async function interrupt(folder, signal) {
  const watcher = watch(folder);
  const child = spawn(process.execPath, WORDS, { cwd: folder });
  await once(watcher, "change");
  watcher.close();
  child.kill(signal);
  return (await once(child, "exit"))[1];
}

test.each(["SIGINT", "SIGTERM"])("%s while writing leaves the folder as it was", async (signal) => {
  const folder = folderWithWork(2000);
  const [files, output] = [readdirSync(folder), outputIn(folder)];
  expect(await interrupt(folder, signal)).toBe(signal);
  expect(readdirSync(folder)).toEqual(files);
  expect(outputIn(folder)).toEqual(output);
});

test("a kill while writing leaves the earlier output whole", async () => {
  const folder = folderWithWork(2000);
  const output = outputIn(folder);
  expect(await interrupt(folder, "SIGKILL")).toBe("SIGKILL");
  expect(outputIn(folder)).toEqual(output);
});

test("a write that fails halfway names the cause and leaves the folder as it was", () => {
  const folder = folderWithWork(8);
  const [files, output] = [readdirSync(folder), outputIn(folder)];
  const { status, stderr } = spawnSync("sh", ["-c", 'ulimit -f 4096; exec "$@"', "sh", process.execPath, ...WORDS], {
    cwd: folder,
    encoding: "utf8",
  });
  expect(status).toBe(2);
  expect(stderr).toMatch(/cannot write out.onnx.1.data: the file would be too large/);
  expect(readdirSync(folder)).toEqual(files);
  expect(outputIn(folder)).toEqual(output);
});

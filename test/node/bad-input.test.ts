import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import protobuf from "protobufjs";
import { expect, test } from "vitest";
import { cli, scratchFolder } from "../support/cli.ts";

const MODEL = readFileSync("fixtures/activations.onnx");

function nestedIfs(depth) {
  const writer = protobuf.Writer.create().uint32(0x08).uint32(10).uint32(0x3a).fork();
  for (let level = 0; level < depth; level++)
    writer.uint32(0x0a).fork().uint32(0x22).string("If").uint32(0x2a).fork().uint32(0x32).fork();
  for (let open = 0; open <= 3 * depth; open++) writer.ldelim();
  return writer.finish();
}

test.each([
  ["a missing file", undefined, /no such file/],
  ["an empty file", "", /empty/],
  ["half of a model", MODEL.subarray(0, 400), /truncated/],
  ["a model cut after its graph", MODEL.subarray(0, -6), /truncated/],
  ["an LFS pointer", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", /git lfs pull/],
  ["a web page", "\ufeff<!DOCTYPE html><html></html>", /HTML/],
  ["a checkpoint", Buffer.from("PK\x03\x04\0\0archive/data.pkl"), /PyTorch/],
  ["an archive", gzipSync(MODEL), /gzip/],
  ["safetensors", Buffer.from('\x20\0\0\0\0\0\0\0{"w":{"dtype":"F32"}}'), /safetensors/],
  ["deep nesting", nestedIfs(1000), /limit of 200/],
])("%s gets status 2, its cause and no output", (_, contents, cause) => {
  const folder = scratchFolder();
  if (contents !== undefined) writeFileSync(join(folder, "m.onnx"), contents);
  const { status, stdout, stderr } = cli(["expand", "m.onnx"], { cwd: folder });
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(cause);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(readdirSync(folder).filter((name) => name !== "m.onnx")).toEqual([]);
});

test.each([
  ["nowhere/out.onnx", /no such file or folder/],
  [".", /it is a folder/],
])("the output %s is refused with its cause", (output, cause) => {
  const { status, stderr } = cli(["expand", join(process.cwd(), "fixtures/activations.onnx"), "-o", output], {
    cwd: scratchFolder(),
  });
  expect(status).toBe(2);
  expect(stderr).toMatch(cause);
});

test("of two models, the damaged one is named", () => {
  const empty = join(scratchFolder(), "second.onnx");
  writeFileSync(empty, "");
  expect(cli(["verify", "fixtures/activations.onnx", empty]).stderr).toContain(`--> ${empty}`);
});

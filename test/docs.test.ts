import { spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { createProgram } from "../src/cli/program.ts";
import * as library from "../src/node/index.ts";
import { BIN, scratchFolder } from "./support/cli.ts";

const PAGES = ["README.md", ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? [`docs/${name}`] : []))];

/** A project that has installed the package and holds the fixtures. */
function userFolder() {
  const folder = scratchFolder();
  cpSync("fixtures", folder, { recursive: true });
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(resolve("."), join(folder, "node_modules", "onnx-fn"));
  return folder;
}

/** Runs a command line as a shell would, with errors and results in the order in which a terminal shows them. */
function shell(line, cwd) {
  const script = `${line.replace(/^onnx-fn/, '"$0" "$1"').replace(/\s+#.*/, "")} 2>&1`;
  return spawnSync("sh", ["-c", script, process.execPath, BIN], { cwd, encoding: "utf8" });
}

/** The files that usage examples name. */
async function addPlaceholders(folder) {
  mkdirSync(join(folder, "models"));
  for (const name of ["model", "model.expanded", "other", "half", "models/a"])
    cpSync("fixtures/activations.onnx", join(folder, `${name}.onnx`));
  const x = { type: "float32", shape: [1, 8], data: new Float32Array(8) };
  for (const name of ["inputs.npz", "real.npz", "test_data_set_0"])
    await library.writeTensors(join(folder, name), { x });
  renameSync(join(folder, "test_data_set_0/output_0.pb"), join(folder, "test_data_set_0/input_0.pb"));
  const header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 8), }".padEnd(117);
  writeFileSync(
    join(folder, "x.npy"),
    Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}\n`, "latin1"), Buffer.alloc(32)]),
  );
}

describe.each(PAGES)("%s", (page) => {
  const text = readFileSync(page, "utf8");
  const blocksOf = (language) =>
    Array.from(text.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm")), ([, body]) => body);

  if (blocksOf("console").length > 0)
    test("shows what its commands really print", async () => {
      const folder = userFolder();
      const replay = (_, body) => {
        const lines = body.split("\n").filter((line) => line.startsWith("$ "));
        return `\`\`\`console\n${lines.map((line) => `${line}\n${shell(line.slice(2), folder).stdout}`).join("\n")}\`\`\``;
      };
      await expect(text.replace(/^```console\n([\s\S]*?)^```/gm, replay)).toMatchFileSnapshot(resolve(page));
    });

  const usage = blocksOf("sh")
    .flatMap((body) => body.split("\n"))
    .filter((line) => line.startsWith("onnx-fn "));
  if (usage.length > 0)
    test("has usage examples that come to an answer", async () => {
      const folder = userFolder();
      await addPlaceholders(folder);
      for (const line of usage) {
        const { status, stdout } = shell(line, folder);
        expect(status, `${line}\n${stdout}`).toBeLessThan(2);
      }
    });

  // The browser page's sample runs in the browser test.
  if (blocksOf("js").length > 0 && page !== "docs/browser.md")
    test("has code samples that run", async () => {
      const cwd = userFolder();
      await addPlaceholders(cwd);
      for (const sample of blocksOf("js")) {
        expect(
          spawnSync(process.execPath, ["--input-type=module", "--eval", sample], { cwd, encoding: "utf8" }),
        ).toMatchObject({ status: 0, stderr: "" });
      }
    });

  test("links to pages and headings that exist", () => {
    const anchorsOf = (path) =>
      Array.from(readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm), ([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    const broken = Array.from(text.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)).filter(([, file, anchor]) => {
      const path = file ? join(dirname(page), file) : page;
      return !existsSync(path) || (anchor !== "" && !anchorsOf(path).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});

test("the command line's page names every command and flag", () => {
  const page = readFileSync("docs/cli.md", "utf8");
  const words = createProgram().commands.flatMap((command) => [
    command.name(),
    ...command.options.map(({ short, long }) => short ?? long),
  ]);
  expect(words.filter((word) => !new RegExp(`\`${word}[\` ]`).test(page))).toEqual([]);
});

test("the library's page names every export", () => {
  const page = readFileSync("docs/api.md", "utf8");
  expect(Object.keys(library).filter((name) => !new RegExp(`\`${name}[\`(]`).test(page))).toEqual([]);
});

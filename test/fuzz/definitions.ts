import { readFileSync } from "node:fs";
import { expand, fuse, load, OnnxFnError, run, save } from "../../src/index.ts";
import { vectorOf } from "../../src/tensor/tensor.ts";
import { modelFromText } from "../support/index.ts";
import { requireValid } from "./exercise.ts";
import { mutateBytes } from "./mutate.ts";
import type { Trial } from "./readers.ts";

const BRANCHING = `<domain: "acme", opset_import: ["": 18, "acme": 1]>
Pick <axes: ints = [0], mode: string = "a"> (float[N] x) => (y) {
  h = acme.Snake <alpha = 2.0> (x)
  c = Constant <value = bool {1}> ()
  y = If <then_branch = a () => (float[N] p) { p = Neg(h) }, else_branch = b () => (float[N] q) { q = Abs(x) }> (c)
}`;

const WORDS = [
  ...'(){}[]<>,=:@?"#',
  "=>",
  "float",
  "seq",
  "-1",
  "1e999",
  "99999999999999999999",
  "x",
  "y",
  "Sin",
  '""',
];

/** Deletes, repeats or replaces words. */
function mutateWords(random, text: string): string {
  const words = text.match(/[\w.]+|\s+|./g);
  for (let edits = random.integer(1, 2); edits > 0; edits--) {
    const at = random.integer(0, words.length - 1);
    words[at] = random.pick(["", words[at].repeat(2), random.pick(words), random.pick(WORDS)]);
  }
  return words.join("");
}

const unlessError = (promise) =>
  promise.catch((error) => {
    if (!(error instanceof OnnxFnError)) throw error;
  });

export function definitionTrial(): Trial {
  const seed = `${readFileSync("fixtures/snake.onnxtxt", "utf8")}\n${BRANCHING}`;
  const bytes = modelFromText(`<ir_version: 8, opset_import: ["": 17, "acme": 1]>
    g (float[N] x) => (float[N] y) { s = Sin(x) q = Mul(s, s) h = Add(x, q) y = acme.Pick(h) }`);
  return async (random) => {
    const contents = random.integer(0, 3) === 0 ? mutateBytes(random, Buffer.from(seed)) : mutateWords(random, seed);
    const model = await unlessError(load(bytes, { define: [{ name: "ops.onnxtxt", contents }] }));
    if (!model) return "unreadable";
    const ran = await unlessError(run(model, { x: vectorOf("float32", [1, 2]) }));
    await unlessError(fuse(model));
    const result = await unlessError(expand(model, { standard: true }));
    if (result && ran) await requireValid(await load(await save(result.model)), "expanded");
    return result ? "valid" : "invalid";
  };
}

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { randomStream } from "../../src/evaluate/random.ts";
import { load, verify } from "../../src/index.ts";
import { generatedFeeds, ints, modelFromText } from "../support/models.ts";
import { runInOnnxruntime } from "../support/onnxruntime.ts";
import { mutated } from "./mutations.ts";
import { modelText, scalar } from "./support.ts";

// MUTATION_RUNS=500 npx vitest run test/verify/mutation.test.ts tries that many edits of each model.
const RUNS = Number(process.env.MUTATION_RUNS ?? 25);
// Not 0: onnxruntime-web does not reduce an empty tensor along an axis that is counted from the end.
const SIZES = [1, 2, 5, 19, 70];
const SCALES = [1, 300, 1e-4];

const table = (name: string, shape: number[]): string =>
  `${name} = Constant <value = float[${shape}] {${Array.from({ length: shape.reduce((a, b) => a * b) }, (_, i) => Math.sin(i + 1).toFixed(4))}}> ()`;
const fromText = (inputs: string, body: string): Uint8Array => modelFromText(modelText(inputs, "float[] y", body, 18));
const fixture = (name: string): Uint8Array => readFileSync(new URL(`../../fixtures/${name}.onnx`, import.meta.url));

const MODELS = {
  encoder: () => fixture("encoder"),
  "spelled-out": () => fixture("spelled-out"),
  image: () =>
    fromText(
      "float[1,2,H,W] x",
      `${scalar("k", 255)} ${scalar("lo", 0)} ${scalar("hi", 6)} ${scalar("floor", 1e-12)} ${table("w", [3, 2, 3, 3])}
      s = Div(x, k) c = Conv <pads = [1, 1, 1, 1], strides = [1, 1], dilations = [1, 1]> (s, w) a = Clip(c, lo, hi)
      p = MaxPool <kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 0> (a) f = Add(p, floor) l = Log(f)
      y = LeakyRelu <alpha = 0.1> (l)`,
    ),
  text: () =>
    fromText(
      "int64[B,T] ids",
      `${table("words", [70, 2])} ${table("places", [64, 2])} ${ints("z", [0])} ${ints("most", [64])} ${ints("one", [1])}
      ${ints("last", [2])} ${ints("pad", [69])} ${scalar("none", 0)} k = Constant <value = int64 {-16}> ()
      kept = Slice(ids, z, most, one) e = Gather <axis = 0> (words, kept) n = Shape <start = 1> (kept)
      p = Slice(places, z, n) h = Add(e, p) isPad = Equal(kept, pad) u = Unsqueeze(isPad, last) m = Where(u, none, h)
      t = Transpose <perm = [0, 2, 1]> (m) scores = MatMul(m, t) band = Trilu <upper = 1> (scores, k)
      a = Softmax <axis = -1> (band) y = MatMul(a, m)`,
    ),
};

const outputsOf = (bytes: Uint8Array, feeds) => runInOnnxruntime(bytes, feeds).then(Object.values, () => undefined);

function differ(expected, actual): boolean {
  return expected.some(({ shape, data }, output) => {
    if (String(shape) !== String(actual[output].shape)) return true;
    const isApart = (a: number, b: number): boolean =>
      !Object.is(a, b) && !(Math.abs(a - b) <= 1e-4 * Math.max(1, Math.abs(a)));
    return data.some((number, i) => isApart(Number(number), Number(actual[output].data[i])));
  });
}

test.each(Object.keys(MODELS))(
  "no edit of the model %s that onnxruntime-web shows is called equivalent",
  { timeout: 600_000 },
  async (name) => {
    const [bytes, random] = [MODELS[name](), randomStream(1)];
    const feedSets = SIZES.flatMap((size) =>
      SCALES.map((scale) =>
        generatedFeeds(
          bytes,
          () => size,
          ({ element }) => (element === "int64" ? Math.floor(70 * random()) : scale * (4 * random() - 2)),
        ),
      ),
    );
    const original = await load(bytes);
    const outcomes: string[] = [];
    for (let run = 0; run < RUNS; run++) {
      const mutant = mutated(bytes, random);
      const { outcome } = await verify(original, await load(mutant.bytes));
      outcomes.push(outcome);
      for (const feeds of outcome === "equivalent" ? feedSets : []) {
        const [expected, actual] = [await outputsOf(bytes, feeds), await outputsOf(mutant.bytes, feeds)];
        expect(Boolean(expected && actual && differ(expected, actual)), mutant.edit).toBe(false);
      }
    }
    // Undecided is safe, but most edits should come with inputs that show them.
    expect(outcomes.filter((outcome) => outcome === "different").length).toBeGreaterThan(0.7 * RUNS);
  },
);

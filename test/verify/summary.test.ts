import { expect, test } from "vitest";
import { expand, fuse, load } from "../../src/index.ts";
import { rewriteLines } from "../../src/report/rewrite-text.ts";
import { styleOf } from "../../src/report/style.ts";
import { noVerification, tally } from "../../src/verify/tally.ts";
import { modelFromText } from "../support/models.ts";
import { modelText, verdictOf } from "./support.ts";

const modelOf = (inputs: string, body: string) => load(modelFromText(modelText(inputs, "float[] y", body)));

test("a rewrite without a value to compare is not counted as evaluated", async () => {
  const verification = noVerification();
  tally(verification, verdictOf("float[N] x", "y = custom.Op(x)", "y = custom.Op(x)"));
  tally(verification, verdictOf("float[0,2] x", "y = Transpose(x)", "y = Transpose <perm = [1, 0]> (x)"));
  expect(verification).toMatchObject({ distinct: 0, unevaluated: 2 });
  const result = await expand(await modelOf("float[N] x", "y = Mish(x)"));
  const lines = rewriteLines({ ...result, verification }, styleOf(false));
  expect(lines.at(-1)).toBe(
    "Not evaluated: 2 distinct rewrites that an operator's definition or the graph's structure justifies.",
  );
  expect(lines.join()).not.toContain("Verified");
});

test("a large Attention is said to be evaluated in part", async () => {
  const inputs = ["q", "k", "v"].map((name) => `float[1,8,1024,64] ${name}`).join();
  const { model } = await expand(await modelOf(inputs, "y = Attention <is_causal = 1> (q, k, v)"));
  const result = await fuse(model);
  expect(result.verification).toMatchObject({ partial: 1, unevaluated: 0 });
  expect(rewriteLines(result, styleOf(false)).at(-1)).toMatch(/^Evaluated only in part: 1 distinct rewrite\./);
});

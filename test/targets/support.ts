import { check, load } from "../../src/index.ts";
import { modelFromText } from "../support/index.ts";

/** A model from a graph's signature and body, such as `(float[2] x) => (float[2] y) { y = Neg(x) }`. */
export const modelOf = (graph, opset = 17) =>
  modelFromText(`<ir_version: 7, opset_import: ["" : ${opset}, "acme" : 1]> g ${graph}`);

const ABOUT_THE_TARGET = /^(target-|cpu-fallback|needs-fixed-shape)/;

export async function findingsOn(bytes, target) {
  const { findings } = await check(await load(bytes), { targets: [target] });
  // What a trial of `expand` would lack is told in notes, and is left out here.
  const isOfTrial = ({ code, severity }) => severity === "note" && /lacks|limit|needs|fault/.test(code);
  return findings.filter((finding) => ABOUT_THE_TARGET.test(finding.code) && !isOfTrial(finding));
}

export const codesOn = async (bytes, target) => (await findingsOn(bytes, target)).map(({ code }) => code).join(" ");

import { expect } from "vitest";
import { NO_NAMES } from "../../src/legalize/names.ts";
import { legalize } from "../../src/legalize/phases.ts";
import { Rewriter } from "../../src/rewrite/rewriter.ts";
import { isFloat } from "../../src/tensor/element-type.ts";
import { numbersOf } from "../../src/tensor/tensor.ts";
import { decodeBytes, modelFromText, runInOnnxruntime } from "../support/index.ts";
import { encodeModel, generatedFeeds } from "../support/models.ts";

export const modelAt = (opset, graph, irVersion = 10) =>
  modelFromText(`<ir_version: ${irVersion}, opset_import: ["": ${opset}]> g ${graph}`);

/** Converts with verification on. `bytes` is undefined after a refusal. */
export function convert(source, opset, keep = []) {
  const model = decodeBytes(source);
  const rewriter = new Rewriter(model);
  const kept = { ...NO_NAMES, operators: new Set(keep) };
  legalize(rewriter, { opset, selection: { scope: "none", added: NO_NAMES, kept } });
  const findings = rewriter.findings.list();
  const errors = findings.filter(({ severity }) => severity === "error");
  return { model, findings, errors, bytes: errors.length === 0 ? encodeModel(model) : undefined };
}

export function converted(source, opset) {
  const { errors, bytes } = convert(source, opset);
  expect(errors.map(({ message }) => message)).toEqual([]);
  expect(decodeBytes(bytes).opset).toBe(opset);
  return bytes;
}

const SIZES = { N: 2, C: 4, H: 7, W: 6, S: 5 };

/** Floats in (-3, 3), signed integers from -2 to 2 and unsigned ones from 0 to 4. `given` overrides them by name. */
function feedsFor(source, given) {
  let state = 7;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  return generatedFeeds(
    source,
    (dim) => SIZES[dim],
    ({ name, element, index }) => {
      if (given[name]) return given[name][index];
      if (element === "bool") return Math.round(random());
      return isFloat(element) ? random() * 6 - 3 : Math.floor(random() * 5) - (element.startsWith("u") ? 0 : 2);
    },
  );
}

/** Each result must give the outputs of `source` in onnxruntime-web. */
export async function expectSameOutputs(source, results, given = {}) {
  const feeds = feedsFor(source, given);
  const wanted = await runInOnnxruntime(source, feeds);
  for (const result of results) {
    const outputs = await runInOnnxruntime(result, feeds);
    expect(Object.keys(outputs)).toEqual(Object.keys(wanted));
    for (const [name, want] of Object.entries(wanted)) {
      expect([outputs[name].type, outputs[name].shape]).toEqual([want.type, want.shape]);
      const [got, tolerance] = [numbersOf(outputs[name]), want.type === "float16" ? 1e-2 : 1e-4];
      const isClose = (value, i) =>
        Object.is(value, got[i]) || Math.abs(value - got[i]) <= tolerance * Math.max(1, Math.abs(value));
      const first = numbersOf(want).findIndex((value, i) => !isClose(value, i));
      expect(got[first], `${name}[${first}]`).toBe(numbersOf(want)[first]);
    }
  }
}

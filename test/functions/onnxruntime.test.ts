import { describe, expect, it } from "vitest";
import { evaluateNodes } from "../../src/evaluate/interpreter.ts";
import { expand, load, save } from "../../src/index.ts";
import { Inference } from "../../src/infer/inference.ts";
import { bodyText } from "../../src/lowerings/functions/body-text.ts";
import { DEFINITIONS } from "../../src/lowerings/functions/index.ts";
import type { Tensor } from "../../src/tensor/tensor.ts";
import { modelFromText, runInOnnxruntime } from "../support/index.ts";
import { defaultBody, difference, trialOf, variantsOf } from "./trial.ts";

const OLDEST_OPSET = 7;
/** No body uses anything newer, and the runtime may not load the newest opset. */
const NEWEST_OPSET = 25;

// onnxruntime-web takes no sequences as inputs.
describe.each(DEFINITIONS.filter(({ opType }) => opType !== "SequenceMap"))("$opType", (definition) => {
  it("has a body with which onnxruntime-web gets the kernel's results", async () => {
    const variants = variantsOf(definition).filter(
      ({ opset, element }) =>
        (definition.domain || opset >= OLDEST_OPSET) &&
        element === (definition.opType.endsWith("Window") ? "int64" : "float32"),
    );
    expect(variants.length).toBeGreaterThan(0);
    for (const { opset, element } of variants) {
      // The runtime lacks version 22 of RandomUniformLike.
      if (definition.opType === "Bernoulli" && opset >= 22) continue;
      for (const round of [0, 1, 2]) {
        const isSymbolic = round === 2 && definition.opType !== "CausalConvWithState";
        const trial = trialOf(definition, opset, element, isSymbolic ? "symbolic" : "static", round);
        const { node, feeds } = trial;
        const written = Math.min(trial.opset, NEWEST_OPSET);
        const text = bodyText(defaultBody(definition, trial), node, written, new Inference());
        const spelled = modelFromText(`<ir_version: 10, opset_import: ["": ${written}]> ${text}`);
        // The runtime has no Swish.
        const model = await save((await expand(await load(spelled), { ops: ["Swish"] })).model);
        const named = Object.fromEntries([...feeds].map(([{ name }, tensor]) => [name, tensor as Tensor]));
        const actual = await runInOnnxruntime(model, named);
        const outputs = node.outputs.filter((output) => output !== undefined);
        for (const [i, expected] of evaluateNodes([node], feeds, outputs).entries()) {
          expect(difference(actual[outputs[i].name], expected, element), `${trial.title}\n${text}`).toBeUndefined();
        }
      }
    }
  });
});

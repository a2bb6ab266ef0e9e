import { decodeModel } from "../../src/codec/decode-model.ts";
import { modelRanges } from "../../src/codec/encode-model.ts";
import { bytesOfRanges } from "../../src/codec/output.ts";
import { attachDefinitions } from "../../src/infer/definitions.ts";
import { CustomDefinitions } from "../../src/lowerings/custom-definitions.ts";
import { memorySource } from "../../src/tensor/bytes.ts";
import { sizeOf, tensorOf } from "../../src/tensor/tensor.ts";
import { asTensorType } from "../../src/tensor/value-type.ts";
import { modelFromText, objectFromModel } from "./encode-text.ts";

export * from "./encode-text.ts";

export function decodeBytes(bytes) {
  const [model, definitions] = [decodeModel(memorySource(bytes)), new CustomDefinitions()];
  attachDefinitions(model, (operator) => definitions.of(operator));
  return model;
}

export const decodeText = (text) => decodeBytes(modelFromText(text));

/** The operators of the main graph, in order. */
export const opTypesOf = (bytes) => objectFromModel(bytes).graph.node.map((node) => node.opType);

/** A Constant node with an int64 vector, in text syntax. */
export const ints = (name: string, values: readonly number[]): string =>
  `${name} = Constant <value = int64[${values.length}] {${values}}> ()`;

/** A tensor for each required input. `entry` gives the element at `index` of the input at `position`. */
export function generatedFeeds(bytes, sizeOfDim, entry) {
  const feeds = decodeBytes(bytes)
    .requiredInputs()
    .map(({ name, declared }, position) => {
      const { element = "float32", shape: dims = [] } = asTensorType(declared) ?? {};
      const shape = dims.map((dim) => (typeof dim === "number" ? dim : sizeOfDim(dim)));
      const values = Array.from({ length: sizeOf(shape) }, (_, index) =>
        entry({ name, element, shape, position, index }),
      );
      return [name, tensorOf(element, shape, values)];
    });
  return Object.fromEntries(feeds);
}

export const encodeModel = (model) => bytesOfRanges(modelRanges(model));

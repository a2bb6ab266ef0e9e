import { decodeModel } from "../../src/codec/decode-model.ts";
import { memorySource } from "../../src/tensor/bytes.ts";
import { modelFromText, objectFromModel } from "./encode-text.ts";

export * from "./encode-text.ts";

export const decodeBytes = (bytes) => decodeModel(memorySource(bytes));

export const decodeText = (text) => decodeBytes(modelFromText(text));

/** The operators of the main graph, in order. */
export const opTypesOf = (bytes) => objectFromModel(bytes).graph.node.map((node) => node.opType);

import { fileURLToPath } from "node:url";
import protobuf from "protobufjs";
import { decodeModel } from "../../src/codec/decode-model.ts";
import { memorySource } from "../../src/tensor/bytes.ts";
import { parseModel } from "./onnx-text.ts";

const ModelProto = protobuf
  .loadSync(fileURLToPath(new URL("../../proto/onnx.proto", import.meta.url)))
  .lookupType("onnx.ModelProto");

/** Encodes a plain ModelProto object with protobufjs's reflection, which is independent of our codec. */
export const modelFromObject = (object) => new Uint8Array(ModelProto.encode(ModelProto.fromObject(object)).finish());

export const objectFromModel = (bytes) =>
  ModelProto.toObject(ModelProto.decode(bytes), { longs: Number, arrays: true, enums: String });

/** The bytes of a model in ONNX text syntax. */
export const modelFromText = (text) => modelFromObject(parseModel(text));

export const decodeBytes = (bytes) => decodeModel(memorySource(bytes));

export const decodeText = (text) => decodeBytes(modelFromText(text));

/** The operators of the main graph, in order. */
export const opTypesOf = (bytes) => objectFromModel(bytes).graph.node.map((node) => node.opType);

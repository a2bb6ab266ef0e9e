import protobuf from "protobufjs";
import { parseText } from "../../src/text/parse.ts";

// Tests and scripts run from the project's root.
const ModelProto = protobuf.loadSync("proto/onnx.proto").lookupType("onnx.ModelProto");

/** Encodes a plain ModelProto object with protobufjs's reflection, which is independent of our codec. */
export const modelFromObject = (object) => new Uint8Array(ModelProto.encode(ModelProto.fromObject(object)).finish());

export const objectFromModel = (bytes) =>
  ModelProto.toObject(ModelProto.decode(bytes), { longs: Number, arrays: true, enums: String });

/** The bytes of a model in ONNX text syntax. */
export const modelFromText = (text) => modelFromObject(parseModel(text));

/** A model in ONNX text syntax as a plain object, to be edited before it is encoded. */
export const parseModel = (text) =>
  ModelProto.toObject(
    ModelProto.decode(parseText(text.trimStart().startsWith("<") ? text : `<ir_version: 8> ${text}`, "test").bytes),
    { arrays: true, enums: String },
  );

import type { AttributeKind } from "../schema/signature.ts";
import { AttributeField } from "./fields.generated.ts";

/** Indexed by `AttributeProto.AttributeType` less one, with the field that holds each kind. */
export const ATTRIBUTE_KINDS: readonly (readonly [AttributeKind, AttributeField])[] = [
  ["float", AttributeField.f],
  ["int", AttributeField.i],
  ["string", AttributeField.s],
  ["tensor", AttributeField.t],
  ["graph", AttributeField.g],
  ["floats", AttributeField.floats],
  ["ints", AttributeField.ints],
  ["strings", AttributeField.strings],
  ["tensors", AttributeField.tensors],
  ["graphs", AttributeField.graphs],
  ["sparse_tensor", AttributeField.sparseTensor],
  ["sparse_tensors", AttributeField.sparseTensors],
  ["type_proto", AttributeField.tp],
  ["type_protos", AttributeField.typeProtos],
];

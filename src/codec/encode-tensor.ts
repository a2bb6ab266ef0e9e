import { type ByteRange, memorySource, wholeRange } from "../tensor/bytes.ts";
import { DerivedTensor } from "../tensor/derived-tensor.ts";
import { codeOfElementType } from "../tensor/element-type.ts";
import { rawOfTensor } from "../tensor/raw.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { SparseTensorField, StringStringEntryField, TensorField } from "./fields.generated.ts";
import { EXTERNAL_LOCATION, FileTensor } from "./file-tensor.ts";
import { type Output, writeInt, writeMessage, writeTag, writeText } from "./output.ts";
import { SparseTensor } from "./sparse-tensor.ts";

export interface DataPlace {
  readonly location: string;
  readonly offset: number;
  readonly length: number;
}

/** The tensors whose data can go into a data file. */
export type Placeable = FileTensor | DerivedTensor;

export const isPlaceable = (tensor: StoredTensor): tensor is Placeable =>
  tensor instanceof FileTensor || tensor instanceof DerivedTensor;

/** The data file that a tensor is in now. */
export const externalDataOf = (tensor: Placeable): FileTensor["external"] =>
  tensor instanceof FileTensor ? tensor.external : undefined;

/** Says where a tensor's data lies for the model being written; undefined leaves the tensor as it is. */
export type PlaceData = (tensor: Placeable) => DataPlace | "embedded" | undefined;

/** Moves all external data into the model's own file. */
export const embedAllData: PlaceData = (tensor) => (externalDataOf(tensor) ? "embedded" : undefined);

const DATA_FIELDS = [
  TensorField.rawData,
  TensorField.floatData,
  TensorField.doubleData,
  TensorField.externalData,
  TensorField.dataLocation,
];

function writeRawData(output: Output, data: ByteRange): void {
  writeTag(output.writer, TensorField.rawData).uint64(data.length);
  output.copy(data);
}

function writeHeader({ writer }: Output, { type, shape }: Tensor | DerivedTensor, name: string | undefined): void {
  for (const extent of shape) writeInt(writer, TensorField.dims, extent);
  writeInt(writer, TensorField.dataType, codeOfElementType(type));
  if (name !== undefined) writeText(writer, TensorField.name, name);
}

/** The fields of a TensorProto for a tensor in memory. */
export function writeTensorFields(output: Output, tensor: Tensor, name: string | undefined): void {
  writeHeader(output, tensor, name);
  if (Array.isArray(tensor.data)) {
    for (const text of tensor.data) writeText(output.writer, TensorField.stringData, text);
    return;
  }
  writeRawData(output, wholeRange(memorySource(rawOfTensor(tensor))));
}

function writeFileTensor(
  output: Output,
  tensor: FileTensor,
  name: string | undefined,
  place: ReturnType<PlaceData>,
): void {
  output.copyFields(tensor.message, [...(name === undefined ? [] : [TensorField.name]), ...(place ? DATA_FIELDS : [])]);
  if (name !== undefined) writeText(output.writer, TensorField.name, name);
  if (place) writeData(output, tensor, place);
}

function writeData(output: Output, tensor: Placeable, place: DataPlace | "embedded"): void {
  if (place === "embedded") {
    writeRawData(output, tensor.raw() as ByteRange);
    return;
  }
  const { writer } = output;
  for (const [key, value] of Object.entries(place)) {
    writeMessage(writer, TensorField.externalData, () => {
      writeText(writer, StringStringEntryField.key, key);
      writeText(writer, StringStringEntryField.value, String(value));
    });
  }
  writeInt(writer, TensorField.dataLocation, EXTERNAL_LOCATION);
}

/** Writes a stored tensor as `field`, under a new name if one is given. */
export function writeStoredTensor(
  output: Output,
  field: number,
  tensor: StoredTensor,
  name: string | undefined,
  placeData: PlaceData | undefined,
): void {
  output.message(field, () => {
    if (tensor instanceof FileTensor) writeFileTensor(output, tensor, name, placeData?.(tensor));
    else if (tensor instanceof DerivedTensor) {
      writeHeader(output, tensor, name);
      writeData(output, tensor, placeData?.(tensor) ?? "embedded");
    } else if (tensor instanceof SparseTensor) {
      if (tensor.values) writeStoredTensor(output, SparseTensorField.values, tensor.values, name, placeData);
      if (tensor.indices) writeStoredTensor(output, SparseTensorField.indices, tensor.indices, undefined, placeData);
      output.copyFields(tensor.message, [SparseTensorField.values, SparseTensorField.indices]);
    } else writeTensorFields(output, tensor.read(), name);
  });
}

import type { LocalFunction, Model, OpsetImport } from "../graph/model.ts";
import type { ByteRange } from "../tensor/bytes.ts";
import { GraphWriter } from "./encode-graph.ts";
import type { PlaceData } from "./encode-tensor.ts";
import { FunctionField, ModelField, OperatorSetIdField } from "./fields.generated.ts";
import { Output, writeInt, writeText } from "./output.ts";

function writeImports(output: Output, field: number, imports: readonly OpsetImport[]): void {
  // New nodes spell the default domain as "", which the official checker then wants imported in that spelling.
  const alias = imports.some(({ domain }) => domain === "")
    ? undefined
    : imports.findLast(({ domain }) => domain === "ai.onnx");
  const written: readonly OpsetImport[] = alias ? [...imports, { domain: "", version: alias.version }] : imports;
  for (const { domain, version, origin } of written) {
    output.message(field, () => {
      if (origin) output.copy(origin);
      else {
        writeText(output.writer, OperatorSetIdField.domain, domain);
        writeInt(output.writer, OperatorSetIdField.version, version);
      }
    });
  }
}

function writeFunction(output: Output, { body, defaults, imports }: LocalFunction, graphs: GraphWriter): void {
  for (const range of body.extras) output.copy(range);
  for (const { name } of body.inputs) writeText(output.writer, FunctionField.input, name);
  for (const { name } of body.outputs) writeText(output.writer, FunctionField.output, name);
  graphs.nodes(output, FunctionField.node, body);
  writeImports(output, FunctionField.opsetImport, imports);
  for (const attribute of defaults) graphs.attribute(output, FunctionField.attributeProto, attribute);
  graphs.valueInfo(output, body);
}

/** The model's file as ranges to be copied. Without `placeData`, references to data files stay as they are. */
export function modelRanges(model: Model, placeData?: PlaceData): ByteRange[] {
  if (!model.isModified && !placeData) return [{ source: model.source, start: 0, length: model.source.size }];
  const output = new Output();
  const graphs = new GraphWriter(model, placeData);
  if (model.irVersion !== 0) writeInt(output.writer, ModelField.irVersion, model.irVersion);
  for (const range of model.extras) output.copy(range);
  output.message(ModelField.graph, () => graphs.graph(output, model.graph));
  writeImports(output, ModelField.opsetImport, model.imports);
  for (const local of model.functions.values())
    output.message(ModelField.functions, () => writeFunction(output, local, graphs));
  return output.finish();
}

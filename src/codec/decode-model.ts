import { OnnxFnError } from "../diagnostics/error.ts";
import { forEachNode, Graph } from "../graph/graph.ts";
import { functionKey, importedVersion, type LocalFunction, Model, type OpsetImport } from "../graph/model.ts";
import { normalDomain } from "../schema/signature.ts";
import type { ByteRange, ByteSource } from "../tensor/bytes.ts";
import { Cursor, endOf, isWireError, readEntry, TruncatedError, WireError } from "./cursor.ts";
import { GraphReader } from "./decode-graph.ts";
import { notAModel } from "./diagnose.ts";
import type { OpenData } from "./external.ts";
import { FunctionField, ModelField, OperatorSetIdField, TrainingInfoField } from "./fields.generated.ts";
import { MAX_FILE_BYTES } from "./limits.ts";

export interface DecodeOptions {
  readonly openData?: OpenData;
}

function readImport(cursor: Cursor): OpsetImport {
  const end = cursor.enter();
  const origin = { source: cursor.source, start: cursor.position, length: end - cursor.position };
  let domain = "";
  let version = 0;
  while (cursor.next(end)) {
    if (cursor.field === OperatorSetIdField.domain) domain = cursor.text();
    else if (cursor.field === OperatorSetIdField.version) version = cursor.int();
    else cursor.skip();
  }
  return { domain, version, origin };
}

function readFunction(cursor: Cursor, range: ByteRange, graphs: GraphReader, model: Model): LocalFunction {
  const header = { name: "", domain: "", overload: "", imports: [] as OpsetImport[], attributeNames: [] as string[] };
  for (cursor.seek(range.start); cursor.next(endOf(range)); ) {
    const { field } = cursor;
    if (field === FunctionField.name) header.name = cursor.text();
    else if (field === FunctionField.domain) header.domain = normalDomain(cursor.text());
    else if (field === FunctionField.overload) header.overload = cursor.text();
    else if (field === FunctionField.attribute) header.attributeNames.push(cursor.text());
    else if (field === FunctionField.opsetImport) header.imports.push(readImport(cursor));
    else cursor.skip();
  }
  graphs.nodes.useImports(
    (domain) => importedVersion(header.imports, domain) || importedVersion(model.imports, domain),
  );
  const body = new Graph();
  const local: LocalFunction = { ...header, body, defaults: [] };
  body.name = header.name;
  body.owner = local;
  return Object.assign(local, { defaults: graphs.readFunctionBody(body, range) });
}

/** Training graphs are carried as bytes: what they call must stay, and references to data files could not follow. */
function surveyTraining(training: ByteRange, cursor: Cursor, { trainingCalls }: Model): void {
  const scratch = new Model(cursor.source);
  for (cursor.seek(training.start); cursor.next(endOf(training)); ) {
    if (cursor.field > TrainingInfoField.algorithm) cursor.skip();
    else {
      const [graph, range] = [new Graph(), cursor.range()];
      new GraphReader(cursor, scratch, undefined).readGraph(graph, range);
      forEachNode(graph, ({ operator }) =>
        trainingCalls.add(functionKey(operator.domain, operator.opType, operator.overload)),
      );
      cursor.seek(endOf(range));
    }
  }
  if (scratch.externalTensors.length > 0) {
    throw new OnnxFnError("training-data", "bad-input", "training graphs with external data are not supported");
  }
}

function readModel(cursor: Cursor, openData: OpenData | undefined): Model {
  const model = new Model(cursor.source);
  const parts = { graphs: [] as ByteRange[], functions: [] as ByteRange[], training: [] as ByteRange[] };
  while (cursor.next(cursor.source.size)) {
    const { field, fieldStart } = cursor;
    if (field === ModelField.irVersion) model.irVersion = cursor.int();
    else if (field === ModelField.opsetImport) model.imports.push(readImport(cursor));
    else if (field === ModelField.graph) parts.graphs.push(cursor.range());
    else if (field === ModelField.functions) parts.functions.push(cursor.range());
    else {
      if (field === ModelField.producerName) model.producer = cursor.text();
      else if (field === ModelField.trainingInfo) parts.training.push(cursor.range());
      else if (field === ModelField.metadataProps) model.metadataKeys.push(readEntry(cursor)[0]);
      else cursor.skip();
      model.hasDeviceConfigurations ||= field === ModelField.configuration;
      model.extras.push({ source: cursor.source, start: fieldStart, length: cursor.position - fieldStart });
    }
  }
  if (parts.graphs.length === 0) throw new TruncatedError("it holds no graph");
  if (parts.graphs.length > 1) throw new WireError("it holds more than one main graph");
  if (cursor.source.size > MAX_FILE_BYTES) throw new WireError("it is past protobuf's limit of 2 GiB");
  model.hasTraining = parts.training.length > 0;
  for (const range of parts.training) surveyTraining(range, cursor, model);

  const graphs = new GraphReader(cursor, model, openData);
  for (const range of parts.functions) {
    const local = readFunction(cursor, range, graphs, model);
    const key = functionKey(local.domain, local.name, local.overload);
    const earlier = model.functions.get(key);
    if (earlier) model.hiddenFunctions.push(earlier);
    model.functions.set(key, local);
  }
  // Imports came with IR 3. Before that, everything was opset 1.
  const isUnversioned = model.imports.length === 0 && model.irVersion > 0 && model.irVersion < 3;
  graphs.nodes.useImports((domain) => (isUnversioned ? 1 : importedVersion(model.imports, domain)));
  graphs.readGraph(model.graph, parts.graphs[0]);
  model.customOperators = graphs.nodes.customOperators;
  return model;
}

/** Reads a model's structure. Weights stay in the source, which must not change while the model is in use. */
export function decodeModel(source: ByteSource, { openData }: DecodeOptions = {}): Model {
  const cursor = new Cursor(source);
  try {
    return readModel(cursor, openData);
  } catch (error) {
    if (!isWireError(error)) throw error;
    const isCutInHeader = !(error instanceof WireError) && cursor.position + 10 >= source.size;
    throw notAModel(
      source,
      error instanceof WireError ? error.message : "a field is cut short",
      error instanceof TruncatedError || isCutInHeader,
    );
  }
}

import { type Attribute, graphsIn } from "../graph/attribute.ts";
import { type Declaration, Graph } from "../graph/graph.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { sortNodes } from "../graph/sort.ts";
import type { Value } from "../graph/value.ts";
import type { ByteRange } from "../tensor/bytes.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import type { ValueType } from "../tensor/value-type.ts";
import { ByteTable } from "./byte-table.ts";
import { type Cursor, endOf } from "./cursor.ts";
import { type NestedReader, readAttribute } from "./decode-attribute.ts";
import { NodeReader } from "./decode-node.ts";
import type { OpenData } from "./external.ts";
import {
  FunctionField,
  GraphField,
  NodeField,
  SparseTensorField,
  StringStringEntryField,
  TensorAnnotationField,
  TensorField,
  ValueInfoField,
} from "./fields.generated.ts";
import { FileTensor } from "./file-tensor.ts";
import { requireNesting } from "./limits.ts";
import { Scopes } from "./scopes.ts";
import { SparseTensor } from "./sparse-tensor.ts";
import { readType } from "./value-type.ts";

/** For each field of a graph that defines names, the way down to them. */
const DEFINING_FIELDS: Readonly<Record<number, readonly number[] | undefined>> = {
  [GraphField.node]: [NodeField.output],
  [GraphField.input]: [ValueInfoField.name],
  [GraphField.initializer]: [TensorField.name],
  [GraphField.sparseInitializer]: [SparseTensorField.values, TensorField.name],
};

/** Reads graphs and function bodies, with their subgraphs. */
export class GraphReader implements NestedReader {
  readonly nodes: NodeReader;
  private readonly cursor: Cursor;
  private readonly model: Model;
  private readonly openData: OpenData | undefined;
  private readonly scopes: Scopes;
  private readonly typeBytes: ByteTable;
  private readonly types: (ValueType | undefined)[] = [];
  private readonly deferred = new Map<Graph, ByteRange>();
  private tensorName = -1;
  private readonly readTensorName = (): void => {
    this.tensorName = this.scopes.readName();
  };

  constructor(cursor: Cursor, model: Model, openData: OpenData | undefined) {
    this.cursor = cursor;
    this.model = model;
    this.openData = openData;
    this.scopes = new Scopes(cursor, model);
    this.nodes = new NodeReader(cursor, this.scopes, this);
    this.typeBytes = new ByteTable(cursor);
  }

  readTensor(onName?: () => void): FileTensor {
    const tensor = new FileTensor(this.cursor, this.cursor.enter(), this.openData, onName);
    if (tensor.external) this.model.externalTensors.push(tensor);
    return tensor;
  }

  readSparseTensor(onName?: () => void): SparseTensor {
    return new SparseTensor(this.cursor, this.cursor.enter(), (isValues) =>
      this.readTensor(isValues ? onName : undefined),
    );
  }

  deferGraph(): Graph {
    const graph = new Graph();
    this.deferred.set(graph, this.cursor.range());
    return graph;
  }

  readGraph(graph: Graph, range: ByteRange, host?: Node): void {
    const { cursor, scopes } = this;
    const end = endOf(range);
    const hosts: Node[] = [];
    requireNesting(scopes.depth, "subgraphs");
    scopes.open(graph, host);
    if (host) this.declareLocals(range);
    for (cursor.seek(range.start); cursor.next(end); ) {
      const { field } = cursor;
      if (field === GraphField.node) this.readNode(graph, hosts);
      else if (field === GraphField.initializer) this.addInitializer(graph, this.readTensor(this.readTensorName));
      else if (field === GraphField.sparseInitializer)
        this.addInitializer(graph, this.readSparseTensor(this.readTensorName));
      else if (field === GraphField.valueInfo) this.readDeclaration(graph, "value_info");
      else if (field === GraphField.input) this.addInput(graph, this.readDeclaration(graph, "input"));
      else if (field === GraphField.output) this.addOutput(graph, this.readDeclaration(graph, "output"));
      else if (field === GraphField.name) graph.name = cursor.text();
      else if (field === GraphField.quantizationAnnotation) this.readAnnotation(graph);
      else graph.extras.push(cursor.carry());
    }
    // Before IR 4 every initializer had to be listed as an input, and was a constant all the same.
    const { irVersion } = this.model;
    if (irVersion > 0 && irVersion < 4) for (const value of graph.initializers) value.isInput = false;
    this.finishScope(graph, hosts);
  }

  /** Returns the attribute defaults. Imports are left to the caller; other fields are carried in `body.extras`. */
  readFunctionBody(body: Graph, range: ByteRange): Attribute[] {
    const { cursor, scopes } = this;
    const defaults: Attribute[] = [];
    const hosts: Node[] = [];
    const outputNames: number[] = [];
    scopes.open(body);
    for (cursor.seek(range.start); cursor.next(endOf(range)); ) {
      const { field } = cursor;
      if (field === FunctionField.node) this.readNode(body, hosts);
      else if (field === FunctionField.input) this.addInput(body, scopes.valueOf(scopes.readName()));
      else if (field === FunctionField.output) outputNames.push(scopes.readName());
      else if (field === FunctionField.valueInfo) this.readDeclaration(body, "value_info");
      else if (field === FunctionField.attributeProto) defaults.push(readAttribute(cursor, cursor.enter(), this));
      else if (field === FunctionField.opsetImport) cursor.skip();
      else body.extras.push(cursor.carry());
    }
    for (const name of outputNames) this.addOutput(body, scopes.valueOf(name));
    this.finishScope(body, hosts);
    for (const graph of defaults.flatMap(graphsIn)) this.readDeferred(graph);
    return defaults;
  }

  private readNode(graph: Graph, hosts: Node[]): void {
    const waiting = this.deferred.size;
    const node = this.nodes.read();
    node.index = graph.nodeCount;
    graph.insert(node);
    this.scopes.connect(node, graph);
    if (this.deferred.size > waiting) hosts.push(node);
  }

  private readDeferred(graph: Graph, host?: Node): void {
    const range = this.deferred.get(graph);
    this.deferred.delete(graph);
    graph.owner = host;
    if (range) this.readGraph(graph, range, host);
  }

  private finishScope(graph: Graph, hosts: readonly Node[]): void {
    const { scopes } = this;
    for (const host of hosts) for (const subgraph of host.subgraphs) this.readDeferred(subgraph, host);
    scopes.noteUndefined();
    scopes.close();
    if (!scopes.unsorted.has(graph)) return;
    sortNodes(graph);
    this.model.isModified = true;
  }

  /** A subgraph's own names must be known before its nodes are read, to tell them from captured ones. */
  private declareLocals(range: ByteRange): void {
    const { cursor } = this;
    for (cursor.seek(range.start); cursor.next(endOf(range)); ) {
      const path = DEFINING_FIELDS[cursor.field];
      if (path) this.declareNamesAlong(path, 0, cursor.field === GraphField.node);
      else cursor.skip();
    }
  }

  private declareNamesAlong(path: readonly number[], step: number, isNodeOutput: boolean): void {
    const { cursor, scopes } = this;
    for (const end = cursor.enter(); cursor.next(end); ) {
      if (cursor.field !== path[step]) cursor.skip();
      else if (step + 1 < path.length) this.declareNamesAlong(path, step + 1, isNodeOutput);
      else scopes.declareLocal(scopes.readName(), isNodeOutput);
    }
  }

  private addInitializer(graph: Graph, tensor: StoredTensor): void {
    const value = this.scopes.valueOf(this.tensorName);
    this.tensorName = -1;
    if (value.producer || value.initializer) this.scopes.note("defined-twice", value, value.producer);
    if (!value.initializer) graph.initializers.push(value);
    value.initializer = tensor;
    if (tensor instanceof FileTensor) tensor.namesake = value;
  }

  private addInput(graph: Graph, value: Value): void {
    if (value.producer || value.isInput) this.scopes.note("defined-twice", value, value.producer);
    value.isInput = true;
    graph.inputs.push(value);
  }

  private addOutput(graph: Graph, value: Value): void {
    value.useCount++;
    graph.outputs.push(value);
    this.scopes.noteCapture(value);
  }

  private readDeclaration(graph: Graph, role: Declaration["role"]): Value {
    const { cursor, scopes } = this;
    const start = cursor.fieldStart;
    const end = cursor.enter();
    let name = -1;
    let type: ValueType | undefined;
    while (cursor.next(end)) {
      if (cursor.field === ValueInfoField.name) name = scopes.readName();
      else if (cursor.field === ValueInfoField.type) type = this.readSharedType();
      else cursor.skip();
    }
    const value = scopes.valueOf(name);
    // Of an output that is listed twice, the official checker takes the last type.
    const isListedAgain =
      role === "output" && value.declared && value.declared !== type && !value.isInput && graph.outputs.includes(value);
    value.declared = role === "input" || isListedAgain ? (type ?? value.declared) : (value.declared ?? type);
    graph.declarations.push({ role, value, type, origin: { source: cursor.source, start, length: end - start } });
    return value;
  }

  private readSharedType(): ValueType | undefined {
    const { cursor } = this;
    const end = cursor.enter();
    const start = cursor.position;
    const index = this.typeBytes.intern(cursor.take(end), end - start);
    if (index === this.types.length) this.types.push(readType(cursor.seek(start), end));
    return this.types[index];
  }

  /** The tensors that an annotation names count as used, so that no rewrite removes them. */
  private readAnnotation(graph: Graph): void {
    const { cursor, scopes } = this;
    const start = cursor.fieldStart;
    const end = cursor.enter();
    const pin = (): void => {
      scopes.pin(scopes.readName());
    };
    while (cursor.next(end)) {
      const { field } = cursor;
      if (field === TensorAnnotationField.tensorName) pin();
      else if (field !== TensorAnnotationField.quantParameterTensorNames) cursor.skip();
      else {
        for (const entryEnd = cursor.enter(); cursor.next(entryEnd); ) {
          if (cursor.field === StringStringEntryField.value) pin();
          else cursor.skip();
        }
      }
    }
    graph.extras.push({ source: cursor.source, start, length: end - start });
  }
}

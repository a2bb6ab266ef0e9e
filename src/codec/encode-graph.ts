import type protobuf from "protobufjs/minimal.js";
import { type Attribute, graphsIn, tensorsIn } from "../graph/attribute.ts";
import type { Declaration, Graph } from "../graph/graph.ts";
import type { Model } from "../graph/model.ts";
import type { Serials } from "../graph/names.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { tensorType } from "../tensor/value-type.ts";
import { ATTRIBUTE_KINDS } from "./attribute-kinds.ts";
import { cursorAt, endOf, Wire } from "./cursor.ts";
import { NodeEncoder } from "./encode-node.ts";
import { isPlaceable, type PlaceData, writeStoredTensor } from "./encode-tensor.ts";
import { AttributeField, GraphField, NodeField, ValueInfoField } from "./fields.generated.ts";
import { FileTensor } from "./file-tensor.ts";
import { NodeFile } from "./node-file.ts";
import { bytesOfRanges, joinRanges, Output, writeInt, writeMessage, writeTag, writeText } from "./output.ts";
import { writeType } from "./value-type.ts";

const LONGEST_SHARED_LIST = 2048;

function writePlainValue(writer: protobuf.Writer, field: number, attribute: Attribute): void {
  const { kind, value, exact } = attribute;
  if (kind === "int" || kind === "ints") for (const item of exact ?? [value].flat()) writeInt(writer, field, item);
  else if (kind === "float" || kind === "floats")
    for (const item of [value].flat()) writeTag(writer, field, Wire.fixed32).float(item);
  else if (kind === "string" || kind === "strings") for (const item of [value].flat()) writeText(writer, field, item);
  else if (kind === "type_proto" || kind === "type_protos")
    for (const item of [value].flat()) writeType(writer, field, item);
}

function writeDeclaration(output: Output, { origin, type, isRetyped }: Declaration): void {
  if (!isRetyped) {
    output.copy(origin);
    return;
  }
  const cursor = cursorAt(origin.source, origin.start);
  cursor.next(endOf(origin));
  const [field, message] = [cursor.field, cursor.range()];
  output.message(field, () => {
    output.copyFields(message, [ValueInfoField.type]);
    writeType(output.writer, ValueInfoField.type, type);
  });
}

/** Writes graphs by copying the bytes of all that is unchanged. */
export class GraphWriter {
  private readonly encoder = new NodeEncoder();
  private readonly irVersion: number;
  private readonly serials: Serials;
  private readonly placeData: PlaceData | undefined;
  /** The encoded fields of small attribute lists, which many new nodes share. */
  private readonly encodedLists = new Map<readonly Attribute[], Uint8Array>();

  constructor({ irVersion, serials }: Model, placeData: PlaceData | undefined) {
    this.irVersion = irVersion;
    this.serials = serials.copy();
    this.placeData = placeData;
  }

  graph(output: Output, graph: Graph): void {
    this.nodes(output, GraphField.node, graph);
    if (graph.name) writeText(output.writer, GraphField.name, graph.name);
    graph.initializers.forEach((value) => {
      if (value.initializer && !value.isDropped) this.initializer(output, value, value.initializer);
    });
    this.ports(output, graph, "input", this.listedInputs(graph));
    this.ports(output, graph, "output", graph.outputs);
    this.valueInfo(output, graph);
    for (const range of graph.extras) output.copy(range);
  }

  nodes(output: Output, field: number, graph: Graph): void {
    for (let node = graph.first; node; node = node.next) {
      const written = node.origin?.writtenNodes?.(node, this.serials);
      if (written) for (let i = 0; i < written.length; i++) this.node(output, field, written[i]);
      else this.node(output, field, node);
    }
  }

  valueInfo(output: Output, graph: Graph): void {
    for (const declaration of graph.declarations)
      if (declaration.role === "value_info" && !declaration.value.isDropped) writeDeclaration(output, declaration);
  }

  attribute(output: Output, field: number, attribute: Attribute): void {
    const { origin } = attribute;
    const kind = attribute.kind === "reference" ? attribute.value.kind : attribute.kind;
    const code = ATTRIBUTE_KINDS.findIndex((entry) => entry[0] === kind);
    const valueField = ATTRIBUTE_KINDS[code]?.[1];
    output.message(field, () => {
      if (origin && !this.mayHaveChanged(attribute)) {
        output.copy(origin);
        return;
      }
      if (origin) output.copyFields(origin, [valueField]);
      else {
        const { writer } = output;
        writeText(writer, AttributeField.name, attribute.name);
        writePlainValue(writer, valueField, attribute);
        if (code >= 0) writeInt(writer, AttributeField.type, code + 1);
        if (attribute.kind === "reference") writeText(writer, AttributeField.refAttrName, attribute.value.target);
      }
      for (const tensor of tensorsIn(attribute))
        writeStoredTensor(output, valueField, tensor, undefined, this.placeData);
      for (const graph of graphsIn(attribute)) output.message(valueField, () => this.graph(output, graph));
    });
  }

  private mayHaveChanged(attribute: Attribute): boolean {
    if (graphsIn(attribute).length > 0) return true;
    const { placeData } = this;
    return (
      placeData !== undefined &&
      tensorsIn(attribute).some((tensor) => tensor.isSparse || (isPlaceable(tensor) && placeData(tensor)))
    );
  }

  private node(output: Output, field: number, node: Node): void {
    const { origin, attributes } = node;
    if (origin instanceof NodeFile) {
      if (attributes.length > 0 && attributes.some(this.mayHaveChanged, this)) this.nodeByParts(output, field, node);
      else output.copyBetween(origin.source, node.originStart, node.originEnd);
      return;
    }
    const encoded =
      attributes.length === 0 ? undefined : (this.encodedLists.get(attributes) ?? this.encodeList(attributes));
    if (attributes.length > 0 && !encoded) {
      this.nodeByParts(output, field, node);
      return;
    }
    const chunk = output.openChunk();
    writeTag(chunk.writer, field).fork();
    this.encoder.encode(node, chunk);
    if (encoded) chunk.writer.raw(encoded);
    chunk.writer.ldelim();
  }

  /** Undefined for a list that holds weights or subgraphs. */
  private encodeList(attributes: readonly Attribute[]): Uint8Array | undefined {
    if (attributes.some(this.mayHaveChanged, this)) return undefined;
    const output = new Output();
    for (const attribute of attributes) this.attribute(output, NodeField.attribute, attribute);
    const ranges = output.finish();
    if (joinRanges(ranges).size > LONGEST_SHARED_LIST) return undefined;
    const bytes = bytesOfRanges(ranges);
    this.encodedLists.set(attributes, bytes);
    return bytes;
  }

  private nodeByParts(output: Output, field: number, node: Node): void {
    output.message(field, () => {
      if (node.origin instanceof NodeFile) output.copyFields(node.origin.messageOf(node), [NodeField.attribute]);
      else this.encoder.encode(node, output.openChunk());
      for (const attribute of node.attributes) this.attribute(output, NodeField.attribute, attribute);
    });
  }

  private initializer(output: Output, value: Value, tensor: StoredTensor): void {
    const isRenamed = !(tensor instanceof FileTensor) || tensor.namesake !== value;
    if (tensor instanceof FileTensor && !isRenamed && !this.placeData?.(tensor)) {
      output.copyBetween(tensor.source, tensor.fieldStart, tensor.end);
      return;
    }
    const field = tensor.isSparse ? GraphField.sparseInitializer : GraphField.initializer;
    writeStoredTensor(output, field, tensor, isRenamed ? value.name : undefined, this.placeData);
  }

  /** Below IR 4 initializers must be listed as inputs. From IR 4 on, listing one would make it overridable. */
  private listedInputs(graph: Graph): Value[] {
    if (this.irVersion >= 4 || this.irVersion === 0) return graph.inputs.filter((value) => value.isInput);
    const listed = new Set(graph.owner ? graph.inputs : [...graph.inputs, ...graph.initializers]);
    return [...listed].filter((value) => !value.isDropped);
  }

  private ports(output: Output, graph: Graph, role: Declaration["role"], values: readonly Value[]): void {
    const declarations = new Map<Value, Declaration>();
    for (const declaration of graph.declarations)
      if (declaration.role === role) declarations.set(declaration.value, declaration);
    for (const value of values) {
      const declaration = declarations.get(value);
      if (declaration) {
        writeDeclaration(output, declaration);
        continue;
      }
      const { writer } = output;
      const type = value.declared ?? (value.initializer && tensorType(value.initializer.type, value.initializer.shape));
      writeMessage(writer, role === "input" ? GraphField.input : GraphField.output, () => {
        writeText(writer, ValueInfoField.name, value.name);
        if (type) writeType(writer, ValueInfoField.type, type);
      });
    }
  }
}

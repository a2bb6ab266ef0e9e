import protobuf from "protobufjs/minimal.js";
import { ATTRIBUTE_KINDS } from "../codec/attribute-kinds.ts";
import { Wire } from "../codec/cursor.ts";
import {
  AttributeField,
  FunctionField,
  GraphField,
  ModelField,
  NodeField,
  OperatorSetIdField,
  StringStringEntryField,
  ValueInfoField,
} from "../codec/fields.generated.ts";
import { MAX_NESTING } from "../codec/limits.ts";
import { writeInt, writeMessage, writeTag, writeText } from "../codec/output.ts";
import { writeType } from "../codec/value-type.ts";
import { type Signature, versionsOf } from "../schema/signature.ts";
import { parseTensor, parseTensorConstant, parseType, startsType } from "./parse-values.ts";
import { isInteger, isNumber, isString, Tokens } from "./tokens.ts";

/** The lines on which a function and each of its nodes start. */
export interface FunctionLines {
  readonly line: number;
  readonly nodeLines: readonly number[];
}

export interface Parsed {
  /** A ModelProto. A text of functions alone gets an empty graph. */
  readonly bytes: Uint8Array;
  /** In the order of the text. */
  readonly functions: readonly FunctionLines[];
}

/** The field of each key that a header may have. */
type HeaderFields = ReadonlyMap<string, number>;

const headerFields = (fields: object, keys: string): HeaderFields =>
  new Map(
    keys
      .split(" ")
      .map((key) => [key, fields[key.replace(/_(.)/g, (_, c: string) => c.toUpperCase()) as keyof object]]),
  );

/** Turns ONNX text syntax into the bytes that it stands for, so that the one decoder makes the graph. */
class Parser {
  readonly writer = new protobuf.Writer();
  readonly functions: FunctionLines[] = [];
  private readonly tokens: Tokens;
  private depth = 0;

  constructor(tokens: Tokens) {
    this.tokens = tokens;
  }

  /** A whole model states its IR version; anything else is a list of functions. */
  file(): void {
    const { tokens, writer } = this;
    let isModel = false;
    if (tokens.peek() === "<")
      for (let i = 1; tokens.peek(i) !== ">" && tokens.peek(i); i++) isModel ||= tokens.peek(i) === "ir_version";
    const keys =
      "ir_version opset_import producer_name producer_version domain model_version doc_string metadata_props";
    if (isModel) this.header(headerFields(ModelField, keys));
    writeMessage(writer, ModelField.graph, () => isModel && this.graph());
    while (tokens.peek()) writeMessage(writer, ModelField.functions, () => this.function());
  }

  private header(fields: HeaderFields): void {
    const { tokens, writer } = this;
    tokens.optionalList("<>", () => {
      const key = tokens.take([...fields.keys()].join(", "), (token) => fields.has(token));
      const field = fields.get(key) as number;
      tokens.expect(":");
      if (key === "opset_import") tokens.list("[]", () => writeMessage(writer, field, () => this.opsetImport()));
      else if (key === "metadata_props") tokens.list("[]", () => writeMessage(writer, field, () => this.metadata()));
      else if (key === "ir_version" || key === "model_version") writeInt(writer, field, tokens.integer());
      else writeText(writer, field, tokens.string());
    });
  }

  private opsetImport(): void {
    writeText(this.writer, OperatorSetIdField.domain, this.tokens.string());
    this.tokens.expect(":");
    writeInt(this.writer, OperatorSetIdField.version, this.tokens.integer());
  }

  private metadata(): void {
    writeText(this.writer, StringStringEntryField.key, this.tokens.string());
    this.tokens.expect(":");
    writeText(this.writer, StringStringEntryField.value, this.tokens.string());
  }

  private function(): void {
    const { tokens, writer } = this;
    this.header(headerFields(FunctionField, "domain opset_import overload doc_string metadata_props"));
    const { line } = tokens;
    writeText(writer, FunctionField.name, tokens.name());
    tokens.optionalList("<>", () => {
      const hasDefault = tokens.peek(tokens.peek(1) === ":" ? 3 : 1) === "=";
      if (hasDefault) return writeMessage(writer, FunctionField.attributeProto, () => this.attribute());
      writeText(writer, FunctionField.attribute, tokens.identifier());
      if (tokens.accept(":")) tokens.identifier("the attribute's type");
    });
    // A function holds for every type, so those that the text states are passed over.
    const port = (field: number): void => {
      if (startsType(tokens)) parseType(tokens);
      writeText(writer, field, tokens.name());
    };
    tokens.list("()", () => port(FunctionField.input));
    tokens.expect("=>");
    tokens.list("()", () => port(FunctionField.output));
    tokens.optionalList("<>", () => this.valueInfo(FunctionField.valueInfo));
    this.functions.push({ line, nodeLines: this.nodes(FunctionField.node) });
  }

  private graph(): void {
    const { tokens, writer } = this;
    if (++this.depth > MAX_NESTING) tokens.fail(`graphs are nested more than ${MAX_NESTING} levels deep`);
    writeText(writer, GraphField.name, tokens.name());
    tokens.list("()", () => this.valueInfo(GraphField.input, GraphField.initializer));
    tokens.expect("=>");
    tokens.list("()", () => this.valueInfo(GraphField.output));
    tokens.optionalList("<>", () => this.valueInfo(GraphField.valueInfo, GraphField.initializer));
    this.nodes(GraphField.node);
    this.depth--;
  }

  /** With a value, it is an initializer too; among a graph's inner values it is that alone. */
  private valueInfo(field: number, initializerField?: number): void {
    const { tokens, writer } = this;
    const type = startsType(tokens) ? parseType(tokens) : undefined;
    const name = tokens.name();
    const hasValue = initializerField !== undefined && tokens.accept("=");
    if (hasValue) parseTensor(tokens, writer, initializerField, type, name);
    if (hasValue && field === GraphField.valueInfo) return;
    writeMessage(writer, field, () => {
      writeText(writer, ValueInfoField.name, name);
      if (type) writeType(writer, ValueInfoField.type, type);
    });
  }

  /** Returns the line of each node. */
  private nodes(field: number): number[] {
    const lines: number[] = [];
    for (this.tokens.expect("{"); !this.tokens.accept("}"); ) {
      lines.push(this.tokens.line);
      writeMessage(this.writer, field, () => this.node());
    }
    return lines;
  }

  private node(): void {
    const { tokens, writer } = this;
    const port = (field: number): void =>
      writeText(writer, field, [",", ")", "="].includes(tokens.peek()) ? "" : tokens.name());
    const attributes = (signature: Signature | undefined): unknown =>
      tokens.optionalList("<>", () => writeMessage(writer, NodeField.attribute, () => this.attribute(signature)));
    tokens.optionalList("[]", () => writeText(writer, NodeField.name, tokens.name()));
    do port(NodeField.output);
    while (tokens.accept(","));
    tokens.expect("=");
    const operator = tokens.identifier("an operator");
    const dot = operator.lastIndexOf(".");
    writeText(writer, NodeField.opType, operator.slice(dot + 1));
    if (dot > 0) writeText(writer, NodeField.domain, operator.slice(0, dot));
    if (tokens.accept(":")) writeText(writer, NodeField.overload, tokens.identifier());
    const signature = versionsOf(operator).at(-1);
    attributes(signature);
    tokens.list("()", () => port(NodeField.input));
    attributes(signature);
  }

  private attribute(signature?: Signature): void {
    const { tokens, writer } = this;
    const isKind = (token: string): boolean =>
      ATTRIBUTE_KINDS.some(([kind]) => kind === token && !kind.startsWith("sparse"));
    const attribute = tokens.identifier("an attribute");
    writeText(writer, AttributeField.name, attribute);
    let kind = tokens.accept(":") ? tokens.take("the type of an attribute, such as float or ints", isKind) : undefined;
    tokens.expect("=");
    const isReference = tokens.accept("@");
    const isList = tokens.peek() === "[";
    if (isReference) writeText(writer, AttributeField.refAttrName, tokens.identifier());
    kind ??= isReference
      ? signature?.attributes.get(attribute)?.kind
      : isList
        ? `${this.kindOfItems()}s`
        : this.kindAt(0);
    const code = ATTRIBUTE_KINDS.findIndex(([known]) => known === kind);
    if (code >= 0) writeInt(writer, AttributeField.type, code + 1);
    if (isReference) return;
    const [name, field] = ATTRIBUTE_KINDS[code];
    if (name.endsWith("s")) tokens.list("[]", () => this.attributeValue(name.slice(0, -1), field));
    else this.attributeValue(name, field);
  }

  private kindAt(ahead: number): string {
    const token = this.tokens.peek(ahead);
    if (isNumber(token)) return isInteger(token) ? "int" : "float";
    if (this.tokens.peek(ahead + 1) === "(") return "graph";
    return isString(token) || token.length < 2 ? "string" : "tensor";
  }

  /** One float among numbers makes them all floats. */
  private kindOfItems(): string {
    let ahead = 1;
    while (isInteger(this.tokens.peek(ahead)) && this.tokens.peek(ahead + 1) === ",") ahead += 2;
    return this.tokens.peek(ahead) === "]" ? "int" : this.kindAt(ahead);
  }

  private attributeValue(kind: string, field: number): void {
    const { tokens, writer } = this;
    if (kind === "float") writeTag(writer, field, Wire.fixed32).float(tokens.float());
    else if (kind === "int") writeInt(writer, field, tokens.integer());
    else if (kind === "string") writeText(writer, field, tokens.string());
    else if (kind === "tensor") parseTensorConstant(tokens, writer, field);
    else if (kind === "graph") writeMessage(writer, field, () => this.graph());
    else writeType(writer, field, parseType(tokens));
  }
}

/** Parses a model, or a list of functions. Errors name `file` and the line. */
export function parseText(text: string, file: string): Parsed {
  const parser = new Parser(new Tokens(text, file));
  parser.file();
  return { bytes: parser.writer.finish(), functions: parser.functions };
}

import { OnnxFnError } from "../diagnostics/error.ts";
import { type Attribute, graphsIn, NO_ATTRIBUTES } from "../graph/attribute.ts";
import { Node, type Operator, operatorOf } from "../graph/node.ts";
import { Trie } from "../graph/trie.ts";
import type { Value } from "../graph/value.ts";
import { normalDomain } from "../schema/signature.ts";
import { ByteTable } from "./byte-table.ts";
import type { Cursor } from "./cursor.ts";
import { type NestedReader, readAttribute } from "./decode-attribute.ts";
import { readDeviceConfiguration } from "./device-configurations.ts";
import { NodeField } from "./fields.generated.ts";
import { MAX_ATTRIBUTES } from "./limits.ts";
import { NodeFile } from "./node-file.ts";
import type { Scopes } from "./scopes.ts";

/** Longer attributes seldom repeat. */
const LONGEST_SHARED_ATTRIBUTE = 256;

/** Reads NodeProtos. What repeats among them is read once and shared. */
export class NodeReader {
  /** The operators that were read and have no standard signature. */
  readonly customOperators: Operator[] = [];
  private readonly cursor: Cursor;
  private readonly scopes: Scopes;
  private readonly nested: NestedReader;
  private readonly file: NodeFile;
  private readonly words: ByteTable;
  private readonly attributeBytes: ByteTable;
  private readonly sharedAttributes: (Attribute | undefined)[] = [];
  /** Makes equal lists of attributes one array. */
  private readonly lists = new Trie<readonly Attribute[]>();
  private readonly attributes: Attribute[] = [];
  private readonly inputs: (Value | undefined)[] = [undefined];
  private readonly outputs: (Value | undefined)[] = [undefined];
  private opsetOf: (domain: string) => number = () => 0;
  private plainOperators: (Operator | undefined)[] = [];
  private otherOperators = new Map<string, Operator>();

  constructor(cursor: Cursor, scopes: Scopes, nested: NestedReader) {
    this.cursor = cursor;
    this.scopes = scopes;
    this.nested = nested;
    this.file = new NodeFile(cursor.source);
    this.words = new ByteTable(cursor);
    this.attributeBytes = new ByteTable(cursor);
  }

  /** Sets the opsets that the following nodes are written for. */
  useImports(opsetOf: (domain: string) => number): void {
    this.opsetOf = opsetOf;
    this.plainOperators = [];
    this.otherOperators = new Map();
  }

  /** Reads the field at the cursor. */
  read(): Node {
    const { cursor, scopes, inputs, outputs } = this;
    const { fieldStart } = cursor;
    const end = cursor.enter();
    let attributeCount = 0;
    let inputCount = 0;
    let outputCount = 0;
    let opType = -1;
    let domain = -1;
    let overload = -1;
    while (cursor.next(end)) {
      const { field } = cursor;
      if (field === NodeField.input) inputs[inputCount++] = scopes.readInput();
      else if (field === NodeField.output) outputs[outputCount++] = scopes.readOutput();
      else if (field === NodeField.name) scopes.skipNodeName();
      else if (field === NodeField.opType) opType = this.readWord();
      else if (field === NodeField.attribute) this.attributes[attributeCount++] = this.readAttribute();
      else if (field === NodeField.domain) domain = this.readWord();
      else if (field === NodeField.overload) overload = this.readWord();
      // It is read again if the node is replaced. Damage in it must show now, where it has a message.
      else if (field === NodeField.deviceConfigurations) readDeviceConfiguration(cursor);
      else cursor.skip();
    }
    const operator =
      (domain < 0 && overload < 0 && opType >= 0 && this.plainOperators[opType]) ||
      this.operatorOf(opType, domain, overload);
    const attributes = attributeCount === 0 ? NO_ATTRIBUTES : this.sharedList(attributeCount);
    const node = new Node(operator, inputs, outputs, attributes, inputCount, outputCount);
    node.origin = this.file;
    node.originStart = fieldStart;
    node.originEnd = end;
    return node;
  }

  /** Reads a string field as a number; -1 for the empty string. */
  private readWord(): number {
    const length = this.cursor.takeField();
    return length === 0 ? -1 : this.words.intern(this.cursor.taken, length);
  }

  private operatorOf(opType: number, domain: number, overload: number): Operator {
    const key = `${opType} ${domain} ${overload}`;
    let operator = this.otherOperators.get(key);
    if (operator) return operator;
    const text = (word: number): string => (word < 0 ? "" : this.words.nameAt(word));
    const domainName = normalDomain(text(domain));
    operator = operatorOf(text(opType), this.opsetOf(domainName), domainName, text(overload));
    if (!operator.signature) this.customOperators.push(operator);
    if (domain < 0 && overload < 0 && opType >= 0) this.plainOperators[opType] = operator;
    else this.otherOperators.set(key, operator);
    return operator;
  }

  private readAttribute(): Attribute {
    const { cursor } = this;
    const end = cursor.enter();
    const start = cursor.position;
    if (end - start > LONGEST_SHARED_ATTRIBUTE) return readAttribute(cursor, end, this.nested);
    const index = this.attributeBytes.intern(cursor.take(end), end - start);
    const known = this.sharedAttributes[index];
    if (known) return known;
    const attribute = readAttribute(cursor.seek(start), end, this.nested);
    this.sharedAttributes[index] = graphsIn(attribute).length > 0 ? undefined : attribute;
    return attribute;
  }

  private sharedList(count: number): readonly Attribute[] {
    if (count > MAX_ATTRIBUTES) {
      throw new OnnxFnError("attribute-limit", "bad-input", `a node is past the limit of ${MAX_ATTRIBUTES} attributes`);
    }
    let at = this.lists;
    for (let i = 0; i < count; i++) at = at.step(this.attributes[i]);
    at.entry ??= this.attributes.slice(0, count);
    return at.entry;
  }
}

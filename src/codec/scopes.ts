import type { Graph } from "../graph/graph.ts";
import type { Irregularity, Model } from "../graph/model.ts";
import { SERIAL_MARK } from "../graph/names.ts";
import type { Node } from "../graph/node.ts";
import { Value } from "../graph/value.ts";
import { ByteTable } from "./byte-table.ts";
import type { Cursor } from "./cursor.ts";

const MARK = SERIAL_MARK.charCodeAt(0);
const ZERO = "0".charCodeAt(0);
/** Longer numbers are past any serial number that we would reach. */
const LONGEST_SERIAL = 15;

interface Scope {
  readonly graph: Graph;
  /** The names that this scope binds, and what they meant outside. Not kept for the main graph. */
  readonly hidden: [name: number, outer: Value | undefined][];
  /** The node whose subgraph is being read. */
  host: Node | undefined;
}

/** Resolves the names of a file to values, once, and notes where the file breaks the rules for names. */
export class Scopes {
  /** Graphs in which a node comes before one that it reads from. */
  readonly unsorted = new Set<Graph>();
  private readonly table: ByteTable;
  private readonly bound: (Value | undefined)[] = [];
  private readonly stack: Scope[] = [];
  private readonly cursor: Cursor;
  private readonly model: Model;

  constructor(cursor: Cursor, model: Model) {
    this.cursor = cursor;
    this.model = model;
    this.table = new ByteTable(cursor);
  }

  get depth(): number {
    return this.stack.length;
  }

  open(graph: Graph, host?: Node): void {
    if (host) this.stack[this.depth - 1].host = host;
    this.stack.push({ graph, hidden: [], host: undefined });
  }

  close(): void {
    for (const [name, outer] of this.stack.pop()?.hidden.reverse() ?? []) this.bound[name] = outer;
  }

  /** Reads a string field as the number of a name; -1 for the empty one. */
  readName(): number {
    const { cursor, table } = this;
    const end = cursor.enter();
    const length = end - cursor.position;
    if (length === 0) return -1;
    const start = cursor.take(end);
    const name = table.intern(start, length);
    if (name === this.bound.length) {
      this.bound.push(undefined);
      this.reserveSerial(start, start + length);
    }
    return name;
  }

  /** Steps over a node's name, which new nodes must not take. */
  skipNodeName(): void {
    const { cursor } = this;
    const end = cursor.enter();
    const length = end - cursor.position;
    const start = cursor.take(end);
    this.reserveSerial(start, start + length);
  }

  /** The value that a name means here. One that is not defined yet may be defined further on. */
  valueOf(name: number): Value {
    if (name < 0) return new Value("");
    return this.bound[name] ?? this.bind(name);
  }

  /** Counts a use of the value of that name, if there is one. */
  pin(name: number): void {
    const value = this.bound[name];
    if (value?.isDefined) value.useCount++;
  }

  /** Says beforehand that a subgraph defines this name, which then hides an outer one. */
  declareLocal(name: number, isNodeOutput: boolean): void {
    if (name < 0) return;
    const outer = this.bound[name];
    const value = this.bind(name);
    if (isNodeOutput && outer?.isDefined && !this.comesTooLate(outer)) this.note("shadows-outer", value, undefined);
  }

  /** The value for a node's output. A second definition of a name gets a value of its own. */
  outputOf(name: number): Value {
    const value = this.valueOf(name);
    if (!value.isDefined) return value;
    const second = this.bind(name);
    this.note("defined-twice", second, undefined);
    return second;
  }

  /** Links a node that has just been read to its values. */
  connect(node: Node, graph: Graph): void {
    const { inputCount, outputCount } = node;
    const isNested = this.stack.length > 1;
    for (let i = 0; i < inputCount; i++) {
      const input = node.inputAt(i);
      if (!input) continue;
      input.addUser(node);
      if (isNested) this.noteCapture(input);
    }
    for (let i = 0; i < outputCount; i++) {
      const output = node.outputAt(i);
      if (!output) continue;
      if (output.producer) this.note("defined-twice", output, node);
      else if (output.useCount > 0 && output.users.length > 0) this.noteOutOfOrder(graph, output, output.users[0]);
      output.producer = node;
    }
  }

  noteCapture(value: Value): void {
    const scope = this.comesTooLate(value);
    if (scope) this.noteOutOfOrder(scope.graph, value, scope.host);
  }

  note(
    kind: Irregularity["kind"],
    value: Value,
    node: Node | undefined,
    graph = this.stack[this.depth - 1].graph,
  ): void {
    this.model.irregularities.push({ kind, graph, value, node });
  }

  /** Notes the names that this scope reads and nothing defines. */
  noteUndefined(): void {
    const { hidden } = this.stack[this.depth - 1];
    const values = this.isMain ? this.bound : hidden.map(([name]) => this.bound[name]);
    for (let i = 0; i < values.length; i++) {
      const value = values[i];
      if (value && value.useCount > 0 && !value.isDefined) this.note("undefined-value", value, value.users[0]);
    }
  }

  /** The main graph is read last, so its names are never unbound again. */
  private get isMain(): boolean {
    return this.stack[this.depth - 1].graph === this.model.graph;
  }

  /** The outer scope in which the value is produced only after the node that holds the present subgraph. */
  private comesTooLate({ producer }: Value): Scope | undefined {
    if (!producer || producer.graph === this.stack[this.depth - 1].graph) return undefined;
    return this.stack.find(({ graph, host }) => graph === producer.graph && host && producer.index >= host.index);
  }

  private noteOutOfOrder(graph: Graph, value: Value, node: Node | undefined): void {
    this.unsorted.add(graph);
    this.note("out-of-order", value, node, graph);
  }

  private bind(name: number): Value {
    const value = new Value(this.table, name);
    if (!this.isMain) this.stack[this.depth - 1].hidden.push([name, this.bound[name]]);
    this.bound[name] = value;
    return value;
  }

  private reserveSerial(start: number, end: number): void {
    const { bytes } = this.cursor;
    let serial = 0;
    let at = end - 1;
    for (let unit = 1; at > start && bytes[at] >= ZERO && bytes[at] <= ZERO + 9; at--, unit *= 10)
      serial += (bytes[at] - ZERO) * unit;
    const digits = end - 1 - at;
    if (digits > 0 && digits <= LONGEST_SERIAL && bytes[at] === MARK && at > start && bytes[at - 1] === MARK)
      this.model.serials.reserve(serial);
  }
}

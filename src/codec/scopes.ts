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
  /** The names that this scope binds, and what they meant outside. The main graph is read last, and needs none. */
  readonly hidden: [name: number, outer: Value | undefined][] | undefined;
  /** The values that were named before anything defined them. */
  readonly awaited: Value[];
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
  /** That of the innermost scope. */
  private hidden: Scope["hidden"] = undefined;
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
    this.hidden = graph === this.model.graph ? undefined : [];
    this.stack.push({ graph, hidden: this.hidden, awaited: [], host: undefined });
  }

  close(): void {
    for (const [name, outer] of this.stack.pop()?.hidden?.reverse() ?? []) this.bound[name] = outer;
    this.hidden = this.stack.at(-1)?.hidden;
  }

  /** Reads a string field as the number of a name; -1 for the empty one. */
  readName(): number {
    const length = this.cursor.takeField();
    return length === 0 ? -1 : this.numberOf(this.cursor.taken, length);
  }

  /** Reads the name of a node's input. */
  readInput(): Value | undefined {
    const { cursor, table } = this;
    const length = cursor.takeField();
    if (length === 0) return undefined;
    // A node most often reads what the node before it wrote.
    const newest = table.size - 1;
    const name =
      newest >= 0 && table.holds(newest, cursor.taken, length) ? newest : this.numberOf(cursor.taken, length);
    return this.bound[name] ?? this.bindUndefined(name);
  }

  /** Reads the name of a node's output. A second definition of a name gets a value of its own. */
  readOutput(): Value | undefined {
    const name = this.readName();
    if (name < 0) return undefined;
    const known = this.bound[name];
    if (known !== undefined && !known.isDefined) return known;
    const value = this.bind(name);
    if (known) this.note("defined-twice", value, undefined);
    return value;
  }

  /** Steps over a node's name, which new nodes must not take. */
  skipNodeName(): void {
    const length = this.cursor.takeField();
    this.reserveSerial(this.cursor.taken, length);
  }

  /** The value that a name means here. One that is not defined yet may be defined further on. */
  valueOf(name: number): Value {
    if (name < 0) return new Value("");
    return this.bound[name] ?? this.bindUndefined(name);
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
    const value = this.bindUndefined(name);
    if (isNodeOutput && outer?.isDefined && !this.comesTooLate(outer)) this.note("shadows-outer", value, undefined);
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
    const missing = this.stack[this.depth - 1].awaited.filter((value) => value.useCount > 0 && !value.isDefined);
    for (const value of missing) this.note("undefined-value", value, value.users[0]);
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

  private numberOf(start: number, length: number): number {
    const name = this.table.intern(start, length);
    if (name === this.bound.length) {
      this.bound.push(undefined);
      this.reserveSerial(start, length);
    }
    return name;
  }

  private bind(name: number): Value {
    const value = new Value(this.table, name);
    this.hidden?.push([name, this.bound[name]]);
    this.bound[name] = value;
    return value;
  }

  private bindUndefined(name: number): Value {
    const value = this.bind(name);
    this.stack[this.depth - 1].awaited.push(value);
    return value;
  }

  private reserveSerial(start: number, length: number): void {
    const { bytes } = this.cursor;
    const end = start + length;
    let first = end;
    while (first > start && bytes[first - 1] >= ZERO && bytes[first - 1] <= ZERO + 9) first--;
    if (first === end || first < start + 2 || bytes[first - 2] !== MARK || bytes[first - 1] !== MARK) return;
    if (end - first > LONGEST_SERIAL) return;
    let serial = 0;
    for (let at = first; at < end; at++) serial = 10 * serial + bytes[at] - ZERO;
    this.model.serials.reserve(serial);
  }
}

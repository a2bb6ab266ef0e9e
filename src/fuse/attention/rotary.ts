import type { Facts } from "../../graph/facts.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { swapSequenceAndHeads } from "../../lowerings/functions/heads.ts";
import { joined, sizeAt } from "../../lowerings/functions/sizes.ts";
import type { Dim, Dims } from "../../tensor/value-type.ts";
import { sameDims } from "../../tensor/value-type.ts";
import type { Finder, Proposal, Proposer, Rejection } from "../proposal.ts";
import { broadcastsInto } from "../view/dims.ts";
import {
  chainOf,
  dataUses,
  hasOneUse,
  inputFrom,
  linkWith,
  type MayReplace,
  type Source,
  sourceFor,
  withLayouts,
} from "./chain.ts";
import { type Layout, packed, sameAxes } from "./layout.ts";
import { PairedTables } from "./paired-tables.ts";
import { type Rotation, rotationOf } from "./rotation.ts";

/** The axis of the heads in the rotated data, which the tables do not vary along. Data of rank 3 has one head. */
type HeadAxis = 1 | 2 | undefined;

/** A table in the axes that the model's nodes give it. */
interface Table {
  readonly value: Value;
  /** Whether it is [batch or 1, sequence or 1, width] as it stands. */
  readonly isFlat: boolean;
  readonly rows: Dims;
}

interface Match {
  readonly rotation: Rotation;
  readonly source: Source;
  readonly tables: readonly Table[];
  /** [batch, sequence]. */
  readonly rows: Dims;
  /** For an input of rank 3. */
  readonly headCount: number | undefined;
}

/** With leading axes of size 1 up to the rank. */
const padded = <Item>(items: readonly Item[], rank: number, unit: Item): Item[] => [
  ...new Array<Item>(rank - items.length).fill(unit),
  ...items,
];

function tableOf(value: Value, rank: number, headAxis: HeadAxis, mayReplace: MayReplace, facts: Facts): Table {
  const links = withLayouts(chainOf(value, facts, mayReplace), facts);
  const isKept = (_: unknown, axis: number): boolean => axis !== headAxis;
  const flat = linkWith(links, padded(links[0].layout, rank, []).filter(isKept));
  const rows = padded<Dim>(facts.shape(value) ?? [], rank, 1)
    .filter(isKept)
    .slice(0, 2);
  return { value: flat?.value ?? value, isFlat: flat !== undefined, rows };
}

const everyOther = (op: Primitives, table: Value): Value =>
  op.withInts("Slice", table, { starts: [0], ends: [Infinity], axes: [-1], steps: [2] })[0];

const oneOfEachPair = (op: Primitives, table: Value, { isInterleaved, width }: Rotation): Value =>
  isInterleaved ? everyOther(op, table) : op.Slice(table, [0], [width / 2], [-1]);

/** A table that is any tensor, made one whose pairs are equal. */
function withEqualPairs(op: Primitives, table: Value, rotation: Rotation): Value {
  const half = oneOfEachPair(op, table, rotation);
  if (!rotation.isInterleaved) return op.Concat([half, half], -1);
  const column = op.Unsqueeze(half, [-1]);
  return op.Reshape(op.Concat([column, column], -1), op.call("Shape", [table]));
}

/** As [batch, sequence, pairs] in full, since ONNX Runtime does not broadcast it. */
function cacheFrom(op: Primitives, table: Table, data: Value, match: Match, headAxis: HeadAxis): Value {
  const { rotation, rows } = match;
  let cache = rotation.isFullWidth ? oneOfEachPair(op, table.value, rotation) : table.value;
  const rank = op.rankOf(cache);
  const unitAxis = headAxis === undefined || table.isFlat ? -1 : headAxis + rank - 4;
  if (unitAxis >= 0) cache = op.Squeeze(cache, [unitAxis]);
  if (op.rankOf(cache) === 3 && sameDims(table.rows, rows)) return cache;
  const sizes = [0, -2].map((axis, i) => (sameDims([table.rows[i]], [rows[i]]) ? 1 : sizeAt(op, data, axis)));
  return op.call("Expand", [cache, op.ints(joined(op, [...sizes, 1]))]);
}

/** The two caches and the positions, if the tables are just looked up in them. */
function lookupIn({ rotation, tables, rows }: Match, facts: Facts): Ports | undefined {
  const isLookup = ({ value, isFlat }: Table): boolean =>
    isFlat && dataUses(value) === 1 && value.producer?.is("Gather") === true && value.producer.int("axis") === 0;
  if (rotation.isFullWidth || !tables.every(isLookup)) return undefined;
  const [cos, sin] = tables.map(({ value }) => value.producer as Node);
  const positions = cos.input(1);
  const fits =
    positions === sin.input(1) && facts.element(positions) === "int64" && sameDims(facts.shape(positions), rows);
  const caches = [cos.input(0), sin.input(0)];
  return fits && sameDims(facts.shape(caches[0]), facts.shape(caches[1])) ? [...caches, positions] : undefined;
}

function proposalFor(output: Value, anchor: Node, match: Match, headAxis: HeadAxis, facts: Facts): Proposal {
  const { rotation, source, tables, headCount } = match;
  const lookup = lookupIn(match, facts);
  return {
    outputs: [output],
    anchor,
    isProven: true,
    operands(op) {
      const data = inputFrom(op, source);
      return {
        inputs: [data, ...(lookup ?? tables.map((table) => cacheFrom(op, table, data, match, headAxis)))],
        settings: {
          interleaved: rotation.isInterleaved || undefined,
          num_heads: headCount,
          rotary_embedding_dim: rotation.width === facts.shape(rotation.data)?.at(-1) ? undefined : rotation.width,
        },
      };
    },
    premises: rotation.isFullWidth
      ? (op) => new Map(tables.map(({ value }) => [value, withEqualPairs(op, value, rotation)]))
      : undefined,
  };
}

/** The layout of the rotated data as [batch, heads, sequence, size]. */
function byHead(layout: Layout, headAxis: HeadAxis): Layout {
  if (headAxis === undefined) return [layout[0], [], layout[1], layout[2]];
  return headAxis === 1 ? layout : [layout[0], layout[2], layout[1], layout[3]];
}

class RotaryProposer implements Proposer {
  readonly roots = ["Add", "Sub", "Concat", "Transpose"];
  private readonly pairedTables: readonly PairedTables[];
  private readonly facts: Facts;

  constructor(facts: Facts) {
    this.facts = facts;
    this.pairedTables = [false, true].map((isInterleaved) => new PairedTables(isInterleaved, facts));
  }

  *propose(output: Value): Generator<Proposal | Rejection> {
    const { facts } = this;
    const chain = chainOf(output, facts, (value) => value === output || hasOneUse(value));
    for (const [index, { value }] of [...chain.entries()].reverse()) {
      const rotation = rotationOf(value, facts);
      if (!rotation) continue;
      const anchor = chain[chain.length - 1].value.producer as Node;
      const headAxes = this.headAxesOf(rotation);
      const reason = this.faultOf(rotation, headAxes);
      if (reason) return yield { anchor, reason };
      const links = withLayouts(chain.slice(0, index + 1), facts);
      if (links.length <= index) return;
      for (const headAxis of headAxes)
        yield* this.proposalsFor(output, anchor, rotation, headAxis, links[0].layout, links[index].layout);
      return;
    }
  }

  /** The axes that may be the heads. */
  private headAxesOf({ data, cos, sin }: Rotation): HeadAxis[] {
    const rank = this.facts.shape(data)?.length;
    const isShared = (axis: number): boolean =>
      [cos, sin].every((table) => (this.facts.shape(table)?.at(axis - 4) ?? 1) === 1);
    return rank === 3 ? [undefined] : rank === 4 ? ([1, 2] as const).filter(isShared) : [];
  }

  private faultOf(rotation: Rotation, headAxes: readonly HeadAxis[]): string | undefined {
    const { data, cos, sin, width, isFullWidth, isInterleaved } = rotation;
    const shape = this.facts.shape(data) ?? [];
    if (shape.length !== 3 && shape.length !== 4) return `the data has rank ${shape.length}, not 3 or 4`;
    const entries = isFullWidth ? width : width / 2;
    const fits = (table: Value): boolean =>
      this.facts.shape(table)?.at(-1) === entries && broadcastsInto(this.facts.shape(table), shape.with(-1, entries));
    if (!fits(cos) || !fits(sin)) return "the cosines or the sines may have another shape than the data";
    if (headAxes.length === 0) return "the angles differ from head to head";
    const paired = this.pairedTables[Number(isInterleaved)];
    if (!isFullWidth || (paired.has(cos) && paired.has(sin))) return undefined;
    return "nothing proves that both features of a pair turn by the same angle";
  }

  private *proposalsFor(
    output: Value,
    anchor: Node,
    rotation: Rotation,
    headAxis: HeadAxis,
    result: Layout,
    rotated: Layout,
  ): Generator<Proposal> {
    const { facts } = this;
    const shape = facts.shape(rotation.data) as Dims;
    const count = headAxis === undefined ? 1 : shape[headAxis];
    const heads = byHead(rotated, headAxis);
    const isPacked = sameAxes(result, packed(heads)) && typeof count === "number";
    const isSwapped = !isPacked && !sameAxes(result, heads);
    if (isSwapped ? !sameAxes(result, rotated) : headAxis === undefined && !isPacked) return;
    const rows = [shape[0], shape[headAxis === 1 ? 2 : 1]];
    // The rotation itself reads its data up to three times, and each table twice.
    const readings = [rotation.data, rotation.cos, rotation.sin];
    for (const isGreedy of [true, false]) {
      const mayReplace: MayReplace = (value) => isGreedy && (readings.includes(value) || hasOneUse(value));
      const links = withLayouts(
        chainOf(rotation.data, facts, (value) => (isPacked || headAxis === 2) && mayReplace(value)),
        facts,
      );
      const wanted = byHead(links[0].layout, headAxis);
      const source = isPacked ? linkWith(links, packed(wanted)) : sourceFor(links, wanted);
      if (!source) return;
      const isOwn: MayReplace = (value) => mayReplace(value) && value.useCount <= (rotation.isFullWidth ? 1 : 2);
      const tables = [rotation.cos, rotation.sin].map((table) => tableOf(table, shape.length, headAxis, isOwn, facts));
      const match = { rotation, source, tables, rows, headCount: isPacked ? count : undefined };
      yield {
        ...proposalFor(output, anchor, match, headAxis, facts),
        finish: isSwapped ? swapSequenceAndHeads : undefined,
      };
    }
  }
}

export const rotaryEmbedding: Finder = {
  opType: "RotaryEmbedding",
  signs: ["Concat"],
  furtherSigns: [["Mul"], ["Slice", "Split"]],
  proposer: (facts) => new RotaryProposer(facts),
};

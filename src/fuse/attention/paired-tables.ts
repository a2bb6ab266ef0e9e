import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { storedTensorOf } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";
import { sizeOf, type Tensor } from "../../tensor/tensor.ts";
import { sameDim } from "../../tensor/value-type.ts";
import { isElementWise } from "../../verify/probe/operators.ts";
import { standardName } from "../view/operators.ts";
import { integersOf, isLastAxis } from "../view/settings.ts";
import { chainOf, originalOf, withLayouts } from "./chain.ts";
import { membersOf } from "./rotation.ts";

const DEEPEST_PROOF = 24;

/** A stored table is read to compare its entries, up to 65,536 positions of 128 features. */
const LARGEST_TABLE = 2 ** 23;

function tableContents(value: Value, facts: Facts): Tensor | undefined {
  const stored = storedTensorOf(value);
  return facts.constant(value) ?? (stored?.type && sizeOf(stored.shape) <= LARGEST_TABLE ? stored.read() : undefined);
}

/** Proves that a table holds the same entry for both features of each pair along its last axis. */
export class PairedTables {
  private readonly proofs = new Map<Value, boolean>();
  private readonly isInterleaved: boolean;
  private readonly facts: Facts;

  constructor(isInterleaved: boolean, facts: Facts) {
    this.isInterleaved = isInterleaved;
    this.facts = facts;
  }

  has(table: Value, depth = 0): boolean {
    if (depth > DEEPEST_PROOF) return false;
    const isPaired = this.proofs.get(table) ?? this.prove(table, depth + 1);
    this.proofs.set(table, isPaired);
    return isPaired;
  }

  private prove(table: Value, depth: number): boolean {
    const { facts, isInterleaved } = this;
    const shape = facts.shape(table);
    const width = shape && (shape.at(-1) ?? 1);
    if (width === 1) return true;
    if (typeof width !== "number" || width % 2 !== 0) return false;
    const contents = tableContents(table, facts);
    if (contents) return this.holdsPairs(contents, width);
    const members = membersOf(table, facts);
    if (members?.isInterleaved === isInterleaved && members.first === members.second) return true;
    const sources = table.producer && this.rowSources(table, table.producer);
    return sources?.every((source) => this.has(source, depth)) || this.isRepeated(table);
  }

  private holdsPairs({ data }: Tensor, width: number): boolean {
    const distance = this.isInterleaved ? 1 : width / 2;
    for (let block = 0; block < data.length; block += 2 * distance)
      for (let i = block; i < block + distance; i++) if (data[i] !== data[i + distance]) return false;
    return true;
  }

  /** The inputs on which it depends, if the node treats all places of the last axis alike. */
  private rowSources(table: Value, node: Node): readonly Value[] | undefined {
    const { facts } = this;
    const [name, data] = [standardName(node), node.inputs[0]];
    if (!data) return undefined;
    if (name === "CastLike") return [data];
    if (isElementWise(node)) return node.inputs.filter((input) => input !== undefined);
    if (originalOf(table, facts)) return [data];
    if (name === "MatMul") return (facts.shape(node.input(1))?.length ?? 0) > 1 ? [node.input(1)] : undefined;
    const isLast = (axis: number): boolean => isLastAxis(axis, data, facts);
    const keepsRows =
      traitsOf(name).reshaping ||
      name === "Expand" ||
      (name === "Transpose" && isLast(node.ints("perm")?.at(-1) ?? 0)) ||
      (name === "Gather" && !isLast(node.int("axis"))) ||
      (name === "Slice" && integersOf(node, "steps", facts)?.every((step) => step > 0));
    return keepsRows && sameDim(facts.shape(data)?.at(-1), facts.shape(table)?.at(-1)) ? [data] : undefined;
  }

  /** By a Tile or an Expand. */
  private isRepeated(table: Value): boolean {
    const [head] = withLayouts(
      chainOf(table, this.facts, () => true),
      this.facts,
    );
    const run = head.layout.at(-1)?.at(this.isInterleaved ? -1 : 0);
    return run?.stride === 0 && run.size === 2;
  }
}

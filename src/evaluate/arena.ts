import type { Value } from "../graph/value.ts";
import {
  type ArrayType,
  type Datum,
  isSequence,
  isTensor,
  type Lender,
  type NumberArray,
  type TensorData,
  zeros,
} from "../tensor/tensor.ts";
import { FEWEST_LENT_ELEMENTS, openWorkspace, roomFor, SCRATCH_BYTES } from "./simd/workspace.ts";

/** Finding a gap takes a step for each block. */
const MOST_BLOCKS = 1024;

interface Block {
  readonly data: TensorData;
  readonly start: number;
  readonly end: number;
  /** How many values refer to it. */
  holders: number;
}

/** The arena that has the memory. An evaluation that starts within another one does without. */
let owner: Arena | undefined;

/**
 * Lends the large arrays of one evaluation from the WebAssembly memory, and takes each back when no value refers to it.
 * The routines use such an array where it lies. And the page faults of a fresh array would cost several times as much as
 * an element-wise pass over it.
 */
export class Arena implements Lender {
  /** In the order of their addresses. */
  private readonly ordered: Block[] = [];
  private readonly blocks = new Map<TensorData, Block>();
  private readonly held = new Map<Value, Block[]>();
  /** The blocks that were lent, or lost a holder, since the last `collect`. */
  private readonly candidates = new Set<Block>();

  lend(Type: ArrayType, length: number, isZeroed: boolean): TensorData | undefined {
    if (length < FEWEST_LENT_ELEMENTS || this.blocks.size >= MOST_BLOCKS) return undefined;
    owner ??= this;
    const workspace = owner === this && openWorkspace();
    if (!workspace) return undefined;
    const { ordered } = this;
    const bytes = roomFor(length * Type.BYTES_PER_ELEMENT);
    // The first gap that is large enough, since the low addresses have been touched already.
    let index = 0;
    let start = SCRATCH_BYTES;
    while (index < ordered.length && ordered[index].start - start < bytes) start = ordered[index++].end;
    if (start + bytes > workspace.buffer.byteLength) return undefined;
    if (isZeroed) workspace.routines.clearBytes(start, bytes);
    const block = { data: new Type(workspace.buffer, start, length), start, end: start + bytes, holders: 0 };
    ordered.splice(index, 0, block);
    this.blocks.set(block.data, block);
    this.candidates.add(block);
    return block.data;
  }

  /** Gives up the memory, with all that was lent. */
  close(): void {
    if (owner === this) owner = undefined;
  }

  /** A tensor from outside in a lent array, if there is one for it. */
  adopted(datum: Datum): Datum {
    if (!isTensor(datum) || datum.type === "string" || datum.data.length < FEWEST_LENT_ELEMENTS) return datum;
    const data = this.lend(zeros(datum.type, [0]).data.constructor as ArrayType, datum.data.length, false);
    if (!data) return datum;
    (data as NumberArray).set(datum.data as NumberArray);
    return { type: datum.type, shape: datum.shape, data };
  }

  /** Keeps the arrays of `datum` until `value` is released, or is given another datum. */
  hold(value: Value, datum: Datum): void {
    if (this.blocks.size === 0) return;
    this.release(value);
    const blocks = this.blocksOf(datum);
    for (const block of blocks) block.holders++;
    if (blocks.length > 0) this.held.set(value, blocks);
  }

  release(value: Value): void {
    const blocks = this.held.get(value);
    if (!blocks) return;
    this.held.delete(value);
    for (const block of blocks) if (--block.holders === 0) this.candidates.add(block);
  }

  /** Takes back what no value holds, a kernel's scratch arrays too. Call it only between nodes. */
  collect(): void {
    if (this.candidates.size === 0) return;
    for (const block of this.candidates) {
      if (block.holders > 0) continue;
      this.blocks.delete(block.data);
      this.ordered.splice(this.ordered.indexOf(block), 1);
    }
    this.candidates.clear();
  }

  /** The same datum in arrays of its own, which outlive the arena. */
  detached(datum: Datum): Datum {
    if (this.blocksOf(datum).length === 0) return datum;
    if (isTensor(datum)) return { ...datum, data: datum.data.slice() };
    if (isSequence(datum)) return { items: datum.items.map((item) => this.detached(item)) };
    return { present: datum.present && this.detached(datum.present) };
  }

  private blocksOf(datum: Datum): Block[] {
    if (isSequence(datum)) return datum.items.flatMap((item) => this.blocksOf(item));
    if (!isTensor(datum)) return datum.present ? this.blocksOf(datum.present) : [];
    const block = datum.data.length < FEWEST_LENT_ELEMENTS ? undefined : this.blocks.get(datum.data);
    return block ? [block] : [];
  }
}

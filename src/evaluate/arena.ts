import type { Ports } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { type ArrayType, type Datum, isSequence, isTensor, type Lender, type TensorData } from "../tensor/tensor.ts";

/** Smaller arrays are cheap to allocate, and a stored tensor may keep its small array for the next run. */
const FEWEST_ELEMENTS = 2 ** 11;
const LARGEST_CHUNK_BYTES = 2 ** 26;
/** A new chunk has room for this many arrays like the one that it is made for. */
const ARRAYS_PER_CHUNK = 8;
/** Finding a gap takes a step for each block. */
const MOST_BLOCKS = 1024;
const ALIGNMENT = 64;

interface Block {
  readonly data: TensorData;
  readonly chunk: Chunk;
  readonly start: number;
  readonly end: number;
  /** How many values refer to it. */
  holders: number;
}

interface Chunk {
  readonly buffer: ArrayBuffer;
  /** In the order of their addresses. */
  readonly blocks: Block[];
}

/**
 * Lends the large arrays of one evaluation from a few chunks, and takes each back when no value refers to it.
 * The page faults of a fresh array cost several times as much as an element-wise pass over it.
 */
export class Arena implements Lender {
  private readonly outputs: ReadonlySet<Value | undefined>;
  private readonly chunks: Chunk[] = [];
  private readonly blocks = new Map<TensorData, Block>();
  private readonly held = new Map<Value, Block[]>();
  /** The blocks that were lent, or lost a holder, since the last `collect`. */
  private readonly candidates = new Set<Block>();
  private makesOutput = false;

  /** `outputs` are the values that outlive the evaluation. */
  constructor(outputs: readonly Value[]) {
    this.outputs = new Set(outputs);
  }

  /** Nothing is lent to a node that makes an output, which spares `detached` a copy. */
  beginNode(results: Ports): void {
    this.makesOutput = results.some((value) => this.outputs.has(value));
  }

  lend(Type: ArrayType, length: number, isZeroed: boolean): TensorData | undefined {
    if (length < FEWEST_ELEMENTS || this.makesOutput || this.blocks.size >= MOST_BLOCKS) return undefined;
    const bytes = Math.ceil((length * Type.BYTES_PER_ELEMENT) / ALIGNMENT) * ALIGNMENT;
    if (bytes > LARGEST_CHUNK_BYTES) return undefined;
    const { chunk, index, start } = this.gapFor(bytes);
    if (isZeroed) new Uint8Array(chunk.buffer, start, bytes).fill(0);
    const block = { data: new Type(chunk.buffer, start, length), chunk, start, end: start + bytes, holders: 0 };
    chunk.blocks.splice(index, 0, block);
    this.blocks.set(block.data, block);
    this.candidates.add(block);
    return block.data;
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
      block.chunk.blocks.splice(block.chunk.blocks.indexOf(block), 1);
    }
    this.candidates.clear();
  }

  /** The same datum in arrays of its own, so that it keeps no chunk in memory. */
  detached(datum: Datum): Datum {
    if (this.blocksOf(datum).length === 0) return datum;
    if (isTensor(datum)) return { ...datum, data: datum.data.slice() };
    if (isSequence(datum)) return { items: datum.items.map((item) => this.detached(item)) };
    return { present: datum.present && this.detached(datum.present) };
  }

  private blocksOf(datum: Datum): Block[] {
    if (isSequence(datum)) return datum.items.flatMap((item) => this.blocksOf(item));
    if (!isTensor(datum)) return datum.present ? this.blocksOf(datum.present) : [];
    const block = datum.data.length < FEWEST_ELEMENTS ? undefined : this.blocks.get(datum.data);
    return block ? [block] : [];
  }

  /** The first gap that is large enough, since the low addresses have been touched already. */
  private gapFor(bytes: number): { chunk: Chunk; index: number; start: number } {
    for (const chunk of this.chunks) {
      const { buffer, blocks } = chunk;
      for (let index = 0, start = 0; index <= blocks.length; start = blocks[index++]?.end) {
        if ((blocks[index]?.start ?? buffer.byteLength) - start >= bytes) return { chunk, index, start };
      }
    }
    const wanted = Math.max(ARRAYS_PER_CHUNK * bytes, 2 * (this.chunks.at(-1)?.buffer.byteLength ?? 0));
    const chunk = { buffer: new ArrayBuffer(Math.min(wanted, LARGEST_CHUNK_BYTES)), blocks: [] };
    this.chunks.push(chunk);
    return { chunk, index: 0, start: 0 };
  }
}

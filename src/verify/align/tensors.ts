import { OnnxFnError } from "../../diagnostics/error.ts";
import type { ByteRange } from "../../tensor/bytes.ts";
import { rawLengthOf } from "../../tensor/raw.ts";
import type { StoredTensor } from "../../tensor/stored-tensor.ts";
import { sameShape, type Tensor } from "../../tensor/tensor.ts";

/** Small enough to stay in the processor's cache between being read and being compared. */
const CHUNK_BYTES = 256 * 1024;
/** Tensors from this size on are remembered, so that a tied weight is compared once. */
const LARGE_BYTES = 4096;

export type SameBytes = (a: Uint8Array, b: Uint8Array) => boolean;

function sameBytesOneByOne(a: Uint8Array, b: Uint8Array): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

const sameForm = (a: StoredTensor | Tensor, b: StoredTensor | Tensor): boolean =>
  a.type !== undefined && a.type === b.type && sameShape(a.shape, b.shape);

export function sameTensor(a: Tensor, b: Tensor): boolean {
  if (!sameForm(a, b)) return false;
  for (let i = 0; i < a.data.length; i++) if (!Object.is(a.data[i], b.data[i])) return false;
  return true;
}

/** Compares stored tensors chunk by chunk, so that memory does not grow with the weights. */
export class TensorComparer {
  /** The size of the tensors that were found equal. */
  bytes = 0;
  private readonly sameBytes: SameBytes;
  private readonly onChunk: ((bytes: number) => void) | undefined;
  private readonly known = new Map<StoredTensor, StoredTensor>();
  private readonly buffers: Uint8Array[] = [];

  constructor(sameBytes: SameBytes = sameBytesOneByOne, onChunk?: (bytes: number) => void) {
    this.sameBytes = sameBytes;
    this.onChunk = onChunk;
  }

  same(a: StoredTensor, b: StoredTensor): boolean {
    if (!a.type || !sameForm(a, b)) return false;
    const length = rawLengthOf(a.type, a.shape);
    if (length >= LARGE_BYTES && this.known.get(a) === b) return true;
    const defect = a.defect() ?? b.defect();
    if (defect) throw new OnnxFnError("damaged-tensor", "bad-input", `a stored tensor is damaged: ${defect}`);
    const first = a.raw();
    const second = b.raw();
    if (!(first && second ? this.sameRange(first, second) : sameTensor(a.read(), b.read()))) return false;
    if (length >= LARGE_BYTES) this.known.set(a, b);
    this.bytes += length;
    return true;
  }

  private sameRange(first: ByteRange, second: ByteRange): boolean {
    for (let offset = 0; offset < first.length; offset += CHUNK_BYTES) {
      const length = Math.min(CHUNK_BYTES, first.length - offset);
      if (!this.sameBytes(this.chunk(0, first, offset, length), this.chunk(1, second, offset, length))) return false;
      if (length === CHUNK_BYTES) this.onChunk?.(this.bytes + offset + length);
    }
    return true;
  }

  private chunk(side: number, { source, start }: ByteRange, offset: number, length: number): Uint8Array {
    if (source.whole) return source.whole.subarray(start + offset, start + offset + length);
    this.buffers[side] ??= new Uint8Array(CHUNK_BYTES);
    const chunk = this.buffers[side].subarray(0, length);
    source.readInto(chunk, start + offset);
    return chunk;
  }
}

/**
 * The place of the largest change between two weights that are mostly alike. Probes can miss such a change, since
 * a lookup or a slice reads only part of a table.
 */
export function isolatedChange(a: StoredTensor, b: StoredTensor): number | undefined {
  if (!sameForm(a, b) || a.type === "string") return undefined;
  const [first, second] = [a.read().data, b.read().data];
  let [changed, place, largest] = [0, 0, 0];
  for (let i = 0; i < first.length; i++) {
    if (Object.is(first[i], second[i])) continue;
    const change = Math.abs(Number(first[i]) - Number(second[i]));
    // The last digits differ wherever a weight was computed in another order.
    if (change <= 1e-6 * Math.abs(Number(first[i]))) continue;
    changed++;
    if (!(change <= largest)) [place, largest] = [i, change];
  }
  return changed > 0 && 2 * changed <= first.length ? place : undefined;
}

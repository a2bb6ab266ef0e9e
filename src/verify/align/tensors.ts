import { damagedTensor } from "../../codec/file-tensor.ts";
import { RangeComparer, type SameBytes } from "../../tensor/range-comparer.ts";
import { rawLengthOf } from "../../tensor/raw.ts";
import type { StoredTensor } from "../../tensor/stored-tensor.ts";
import { sameShape, type Tensor } from "../../tensor/tensor.ts";

/** Tensors from this size on are remembered, so that a tied weight is compared once. */
const LARGE_BYTES = 4096;

const sameForm = (a: StoredTensor | Tensor, b: StoredTensor | Tensor): boolean =>
  a.type !== undefined && a.type === b.type && sameShape(a.shape, b.shape);

export function sameTensor(a: Tensor, b: Tensor): boolean {
  if (!sameForm(a, b)) return false;
  for (let i = 0; i < a.data.length; i++) if (!Object.is(a.data[i], b.data[i])) return false;
  return true;
}

/** Compares stored tensors, without decoding those that are raw. */
export class TensorComparer {
  /** The size of the tensors that were found equal. */
  bytes = 0;
  private readonly ranges: RangeComparer;
  private readonly onChunk: ((done: number) => void) | undefined;
  private readonly known = new Map<StoredTensor, StoredTensor>();

  constructor(sameBytes?: SameBytes, onProgress?: (bytes: number) => void) {
    this.ranges = new RangeComparer(sameBytes);
    this.onChunk = onProgress && ((done) => onProgress(this.bytes + done));
  }

  same(a: StoredTensor, b: StoredTensor): boolean {
    if (!a.type || !sameForm(a, b)) return false;
    const length = rawLengthOf(a.type, a.shape);
    if (length >= LARGE_BYTES && this.known.get(a) === b) return true;
    const defect = a.defect() ?? b.defect();
    if (defect) throw damagedTensor(defect);
    const first = a.raw();
    const second = b.raw();
    if (!(first && second ? this.ranges.same(first, second, this.onChunk) : sameTensor(a.read(), b.read())))
      return false;
    if (length >= LARGE_BYTES) this.known.set(a, b);
    this.bytes += length;
    return true;
  }
}

import { type ByteRange, type ByteSource, wholeRange } from "./bytes.ts";
import type { ElementType } from "./element-type.ts";
import { rawLengthOf, rawOfTensor, tensorFromRaw } from "./raw.ts";
import type { StoredTensor } from "./stored-tensor.ts";
import { type Shape, type Tensor, withLender } from "./tensor.ts";

/** Two, so that a pair of derived tensors can be compared chunk by chunk. */
const MOST_HELD = 2;
const LARGEST_CACHED_BYTES = 1024;

/** The bytes of the tensors that are being read in chunks, oldest first. */
const held = new Map<DerivedTensor, Uint8Array>();

/**
 * A tensor that is computed from other stored tensors each time that it is needed, and so at the latest while the
 * file is written. Its bytes are dropped once they are read to the end, which keeps one tensor in memory at a time.
 */
export class DerivedTensor implements StoredTensor, ByteSource {
  readonly type: ElementType;
  readonly shape: Shape;
  readonly isSparse = false;
  /** The length of its bytes. */
  readonly size: number;
  private readonly compute: () => Tensor | Uint8Array;
  private cached: Tensor | undefined = undefined;

  /** `compute` gives the tensor, or its bytes in the `raw_data` layout. The type cannot be string. */
  constructor(type: ElementType, shape: Shape, compute: () => Tensor | Uint8Array) {
    this.type = type;
    this.shape = shape;
    this.size = rawLengthOf(type, shape);
    // The result may be kept, so it must not lie in the memory of an evaluation that reads it.
    this.compute = () => withLender(undefined, compute);
  }

  read(): Tensor {
    const result = this.cached ?? this.compute();
    const tensor =
      "data" in result
        ? result
        : withLender(undefined, () => tensorFromRaw(this.type, this.shape, (raw) => raw.set(result)));
    if (this.size <= LARGEST_CACHED_BYTES) this.cached = tensor;
    return tensor;
  }

  raw(): ByteRange {
    return wholeRange(this);
  }

  defect(): undefined {
    return undefined;
  }

  readInto(target: Uint8Array, offset: number): void {
    const bytes = held.get(this) ?? this.load();
    this.copyPart(bytes, target, offset);
    held.delete(this);
    if (offset + target.length < this.size) held.set(this, bytes);
    else this.unload?.(bytes);
    if (held.size > MOST_HELD) held.delete(held.keys().next().value as DerivedTensor);
  }

  /** Is told that the bytes from `load` are no longer needed. */
  protected unload?(bytes: Uint8Array): void;

  protected copyPart(bytes: Uint8Array, target: Uint8Array, offset: number): void {
    target.set(bytes.subarray(offset, offset + target.length));
  }

  /** The bytes to hold while the tensor is read in chunks. */
  protected load(): Uint8Array {
    const result = this.cached ?? this.compute();
    const bytes = "data" in result ? rawOfTensor(result) : result;
    if (bytes.length === this.size) return bytes;
    throw new Error(`a derived ${this.type}[${this.shape}] came out with ${bytes.length} bytes`);
  }
}

import { copyColumns } from "../evaluate/loops/strides.ts";
import type { Node } from "../graph/node.ts";
import type { ByteRange } from "../tensor/bytes.ts";
import { DerivedTensor } from "../tensor/derived-tensor.ts";
import { bitsOf, type ElementType } from "../tensor/element-type.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import type { Shape, Tensor } from "../tensor/tensor.ts";

const VIEWS = { 8: Uint8Array, 16: Uint16Array, 32: Int32Array };

/** Fresh memory costs more in page faults than the transposition does, so a buffer serves the next matrix too. */
const spares: { matrix?: WeakRef<ArrayBufferLike>; strip?: WeakRef<ArrayBufferLike> } = {};

function takeSpare(use: keyof typeof spares, length: number): Uint8Array {
  const buffer = spares[use]?.deref();
  spares[use] = undefined;
  return new Uint8Array(buffer && buffer.byteLength >= length ? buffer : new ArrayBuffer(length), 0, length);
}

/**
 * A stored matrix, transposed strip by strip as the file is written, and without decoding its elements. Exporters
 * leave a Transpose on most weights of a large model.
 */
export class TransposedMatrix extends DerivedTensor {
  private readonly source: ByteRange;

  private constructor(type: ElementType, shape: Shape, source: ByteRange, compute: () => Tensor) {
    super(type, shape.toReversed(), compute);
    this.source = source;
  }

  /** Undefined unless the node swaps the axes of a matrix of raw 8-, 16- or 32-bit elements. */
  static of(node: Node, input: StoredTensor | undefined, compute: () => Tensor): TransposedMatrix | undefined {
    const isSwap = node.is("Transpose") && input?.shape.length === 2 && node.ints("perm")?.[0] !== 0;
    const source = isSwap && input.type && bitsOf(input.type) in VIEWS ? input.raw() : undefined;
    return source && input?.type && new TransposedMatrix(input.type, input.shape, source, compute);
  }

  protected override load(): Uint8Array {
    const bytes = takeSpare("matrix", this.size);
    this.source.source.readInto(bytes, this.source.start);
    return bytes;
  }

  protected override unload({ buffer }: Uint8Array): void {
    spares.matrix = new WeakRef(buffer);
  }

  protected override copyPart(bytes: Uint8Array, target: Uint8Array, offset: number): void {
    const View = VIEWS[bitsOf(this.type) as keyof typeof VIEWS];
    const elementsIn = ({ buffer, length }: Uint8Array) =>
      new View(buffer as ArrayBuffer, 0, length / View.BYTES_PER_ELEMENT);
    const rowBytes = this.size / this.shape[0];
    const [first, end] = [Math.floor(offset / rowBytes), Math.ceil((offset + target.length) / rowBytes)];
    const strip = takeSpare("strip", (end - first) * rowBytes);
    copyColumns(elementsIn(bytes), this.shape.toReversed(), elementsIn(strip), first, end);
    target.set(strip.subarray(offset - first * rowBytes).subarray(0, target.length));
    spares.strip = new WeakRef(strip.buffer);
  }
}

import type { Node } from "../graph/node.ts";
import { type Datum, isTensor, type Tensor } from "../tensor/tensor.ts";

/** Smaller arrays come from memory that the allocator has touched already. */
const FEWEST_ELEMENTS = 2 ** 14;
const MOST_SPARE_ELEMENTS = 2 ** 24;

/** Asking a small array for its buffer would make the engine allocate one. No kernel returns a part of an input's array. */
function largeBufferOf(datum: Datum | undefined): ArrayBufferLike | undefined {
  if (!datum || !isTensor(datum) || datum.data.length < FEWEST_ELEMENTS) return undefined;
  return Array.isArray(datum.data) ? undefined : datum.data.buffer;
}

/**
 * Hands the large float32 arrays of released results to later kernels. The page faults of a fresh array cost more than
 * an element-wise pass over it.
 */
export class Recycler {
  /** The buffers that exactly one value refers to. */
  private readonly unshared = new Set<unknown>();
  /** Oldest first. */
  private readonly spares: Float32Array[] = [];
  private spareElements = 0;

  /** Notes what a node made. By the kernels' contract, a result is fresh unless it is one of the inputs' data. */
  record(node: Node, inputs: readonly (Datum | undefined)[], results: readonly (Datum | undefined)[]): void {
    // A body may hold on to any value in scope.
    if (!node.signature || node.hasSubgraphs) {
      this.unshared.clear();
      return;
    }
    const buffer = results.length === 1 ? largeBufferOf(results[0]) : undefined;
    const isOneTensor = results.length === 1 && results[0] !== undefined && isTensor(results[0]);
    if (isOneTensor && !buffer) return;
    const buffers = inputs.map(largeBufferOf);
    if (!buffer || buffers.includes(buffer)) {
      for (const shared of buffers) this.unshared.delete(shared);
    } else if ((results[0] as Tensor).data instanceof Float32Array) {
      // An item of a sequence and the value of a Constant outlive the result.
      if (inputs.every((input) => !input || isTensor(input)) && !node.is("Constant")) this.unshared.add(buffer);
    }
  }

  /** For the datum of a value that nothing reads any more. */
  release(datum: Datum | undefined): void {
    if (!this.unshared.delete(largeBufferOf(datum))) return;
    const { data } = datum as Tensor<Float32Array>;
    this.spares.push(data);
    this.spareElements += data.length;
    while (this.spareElements > MOST_SPARE_ELEMENTS) this.remove(0);
  }

  /** A spare array of that length, with whatever it held. */
  take(length: number): Float32Array | undefined {
    const index = length < FEWEST_ELEMENTS ? -1 : this.spares.findLastIndex((spare) => spare.length === length);
    return index < 0 ? undefined : this.remove(index);
  }

  private remove(index: number): Float32Array {
    const [spare] = this.spares.splice(index, 1);
    this.spareElements -= spare.length;
    return spare;
  }
}

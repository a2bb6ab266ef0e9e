import type { Node } from "../graph/node.ts";
import { type Datum, isTensor, type Tensor } from "../tensor/tensor.ts";

/** Smaller arrays come from memory that the allocator has touched already. */
const FEWEST_ELEMENTS = 2 ** 14;
const MOST_SPARE_ELEMENTS = 2 ** 24;

const bufferOf = ({ data }: Tensor): unknown => (Array.isArray(data) ? data : data.buffer);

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
    const [result] = results;
    const given = inputs.filter((input) => input !== undefined);
    const buffers = given.filter(isTensor).map(bufferOf);
    const isFresh = results.length === 1 && result && isTensor(result) && !buffers.includes(bufferOf(result));
    if (!isFresh) {
      for (const buffer of buffers) this.unshared.delete(buffer);
    } else if (result.data instanceof Float32Array && result.data.length >= FEWEST_ELEMENTS) {
      // An item of a sequence and the value of a Constant outlive the result.
      if (buffers.length === given.length && !node.is("Constant")) this.unshared.add(result.data.buffer);
    }
  }

  /** For the datum of a value that nothing reads any more. */
  release(datum: Datum | undefined): void {
    if (!datum || !isTensor(datum) || !this.unshared.delete(bufferOf(datum))) return;
    this.spares.push(datum.data as Float32Array);
    this.spareElements += datum.data.length;
    while (this.spareElements > MOST_SPARE_ELEMENTS) this.remove(0);
  }

  /** Zeros, if an array of that length is spare. */
  take(length: number): Float32Array | undefined {
    const index = length < FEWEST_ELEMENTS ? -1 : this.spares.findLastIndex((spare) => spare.length === length);
    return index < 0 ? undefined : this.remove(index).fill(0);
  }

  private remove(index: number): Float32Array {
    const [spare] = this.spares.splice(index, 1);
    this.spareElements -= spare.length;
    return spare;
  }
}

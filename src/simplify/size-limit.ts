import { tensorsIn } from "../graph/attribute.ts";
import { graphsOf } from "../graph/graph.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { rawLengthOf } from "../tensor/raw.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { sizeOf } from "../tensor/tensor.ts";
import { storedOf } from "./folder.ts";

/** One fold may add this many bytes. All folds together may add as many, and a share of the weights. */
const MOST_ADDED_BYTES = 2 ** 20;
const SHARE_OF_WEIGHTS = 0.1;
/** A result this small is no larger than the node that computed it. */
const SIZE_OF_A_NODE = 64;
const BYTES_PER_STRING = 16;

function bytesOf(tensor: StoredTensor | undefined): number {
  if (!tensor?.type || tensor.isSparse) return 0;
  return tensor.type === "string" ? sizeOf(tensor.shape) * BYTES_PER_STRING : rawLengthOf(tensor.type, tensor.shape);
}

/** The size of the dense tensors that a model stores, in its own file and in data files. */
export function storedBytes(model: Model): number {
  let bytes = 0;
  for (const graph of model.bodies().flatMap(graphsOf))
    for (const value of graph.initializers) if (!value.isDropped) bytes += bytesOf(value.initializer);
  model.forEachNode(({ attributes }) => {
    for (const attribute of attributes) for (const tensor of tensorsIn(attribute)) bytes += bytesOf(tensor);
  });
  return bytes;
}

/** Keeps folding from making the file much larger. */
export class SizeLimit {
  private bytesLeft: number;

  constructor(model: Model) {
    this.bytesLeft = MOST_ADDED_BYTES + SHARE_OF_WEIGHTS * storedBytes(model);
  }

  /** Whether the tensors may take the place of the nodes. If so, their bytes are counted as spent. */
  admits(tensors: readonly (StoredTensor | undefined)[], replaced: readonly Node[]): boolean {
    let added = tensors.reduce((bytes, tensor) => bytes + bytesOf(tensor), -SIZE_OF_A_NODE);
    if (added <= 0) return true;
    const reads = new Map<Value, number>();
    for (const { inputs } of replaced)
      for (const input of inputs) if (input) reads.set(input, (reads.get(input) ?? 0) + 1);
    for (const [input, count] of reads) if (count === input.useCount) added -= bytesOf(storedOf(input));
    if (added > Math.min(MOST_ADDED_BYTES, this.bytesLeft)) return false;
    this.bytesLeft -= added;
    return true;
  }
}

import type { Node } from "../graph/node.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { freshSymbol } from "../tensor/symbol.ts";
import type { Tensor } from "../tensor/tensor.ts";
import {
  asTensorType,
  type Dim,
  type Dims,
  type TensorType,
  tensorType,
  type ValueType,
} from "../tensor/value-type.ts";

/** Longer shapes, vectors and sequences are not followed. */
export const MAX_TRACKED_LENGTH = 64;

/** Larger tensors are never read or computed. */
const MAX_CONSTANT_ELEMENTS = 4096;

/** A constant that is computed only when it is first needed. */
export interface PendingConstant {
  readonly node: Node;
  readonly inputs: readonly (Fact | undefined)[];
  readonly output: number;
}

/** What is known about a value. Values of which only the type is known may share one object. */
export class Fact {
  readonly type: ValueType | undefined;
  /** The same as `type`, for a dense tensor. */
  readonly tensor: TensorType | undefined;
  /** Set for a constant. `constantOf` replaces a stored or pending one by its tensor. */
  contents: Tensor | StoredTensor | PendingConstant | undefined = undefined;
  /** The elements of an integer or boolean scalar or vector. */
  entries: Dims | undefined = undefined;
  /** The type of each item, for a short sequence of known length. */
  items: readonly (ValueType | undefined)[] | undefined = undefined;

  constructor(type: ValueType | undefined) {
    this.type = type;
    this.tensor = asTensorType(type);
  }

  /** Whether only the type is known. */
  get isPlain(): boolean {
    return this.contents === undefined && this.entries === undefined && this.items === undefined;
  }
}

export const UNKNOWN = new Fact(undefined);

/** Whether a shape is static, with at most that many elements. */
export function isSmall(shape: Dims | undefined, limit = MAX_CONSTANT_ELEMENTS): shape is readonly number[] {
  if (!shape) return false;
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) {
    const dim = shape[axis];
    if (typeof dim !== "number" || dim > MAX_CONSTANT_ELEMENTS) return false;
    size *= dim;
  }
  return size <= limit;
}

const isSize = (dim: Dim): boolean => typeof dim === "string" || (Number.isSafeInteger(dim) && (dim as number) >= 0);

/** Gives each unknown size a fresh name, so that later values with the same size can be recognised. */
export function factOf(type: ValueType | undefined): Fact {
  if (!type) return UNKNOWN;
  if (type.kind !== "tensor" || !type.shape) return new Fact(type);
  if (type.shape.length > MAX_TRACKED_LENGTH) return new Fact(tensorType(type.element));
  if (type.shape.every(isSize)) return new Fact(type);
  const named = type.shape.map((dim) => (isSize(dim) ? dim : freshSymbol()));
  return new Fact(tensorType(type.element, named));
}

let lastConstantType: TensorType | undefined;

export function constantFact(contents: Tensor | StoredTensor): Fact {
  // Neighbouring weights often have one type, and then one object for their shape.
  const isKnown = lastConstantType?.shape === contents.shape && lastConstantType.element === contents.type;
  const fact = isKnown ? new Fact(lastConstantType) : factOf(tensorType(contents.type, contents.shape));
  lastConstantType = fact.tensor;
  if (contents.type && isSmall(fact.tensor?.shape)) fact.contents = contents;
  return fact;
}

/** Whether two shapes are written alike. Two unknown sizes count as alike, although they may differ. */
export function identicalDims(a: Dims | undefined, b: Dims | undefined): boolean {
  if (a === b) return true;
  if (!a || !b || a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** A shape of which only the rank is known. */
export const unknownDims = (rank: Dim): Dim[] | undefined =>
  typeof rank === "number" && rank >= 0 && rank <= MAX_TRACKED_LENGTH
    ? new Array<Dim>(rank).fill(undefined)
    : undefined;

import type { ElementType } from "../tensor/element-type.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import type { Tensor } from "../tensor/tensor.ts";
import type { Dim, ValueType } from "../tensor/value-type.ts";
import type { Value } from "./value.ts";

/**
 * What is certain about values, also those of nodes that are in no graph yet. Undefined means unknown, which is
 * always an allowed answer; nothing here throws for a faulty model.
 */
export interface Facts {
  type(value: Value): ValueType | undefined;
  element(value: Value): ElementType | undefined;
  shape(value: Value): readonly Dim[] | undefined;
  /** The contents of a small value that is the same in every run: stored, or computed from such and from shapes. */
  constant(value: Value): Tensor | undefined;
  /** The tensor of an initializer or a Constant node, unread, whatever its size. */
  stored(value: Value): StoredTensor | undefined;
  /** The entries of a small integer scalar or vector, as far as shape arithmetic tells them. */
  dims(value: Value): readonly Dim[] | undefined;
}

import type { ByteRange } from "./bytes.ts";
import type { ElementType } from "./element-type.ts";
import type { Shape, Tensor } from "./tensor.ts";

/** A tensor that a model holds. Its data stays where it is until `read` is called. */
export interface StoredTensor {
  /** Undefined for a type that is newer than we know. */
  readonly type: ElementType | undefined;
  readonly shape: Shape;
  /** Stored as indices and values; `read` gives the dense tensor. */
  readonly isSparse: boolean;
  /** Decodes the data. Only small tensors are kept between calls. */
  read(): Tensor;
  /** Where the data lies, if it is stored in the `raw_data` layout: for comparing or copying it in chunks. */
  raw(): ByteRange | undefined;
  /** Why the data does not fit the type and shape, found without reading it. */
  defect(): string | undefined;
}

export const storeTensor = (tensor: Tensor): StoredTensor => ({
  type: tensor.type,
  shape: tensor.shape,
  isSparse: false,
  read: () => tensor,
  raw: () => undefined,
  defect: () => undefined,
});

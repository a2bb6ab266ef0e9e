import type { ByteRange } from "../tensor/bytes.ts";
import type { ElementType } from "../tensor/element-type.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import { numbersOf, sameShape, type Tensor, zeros } from "../tensor/tensor.ts";
import { type Cursor, Wire } from "./cursor.ts";
import { SparseTensorField } from "./fields.generated.ts";
import { damagedTensor, type FileTensor } from "./file-tensor.ts";

/** A SparseTensorProto in a file. Its name is that of `values`. */
export class SparseTensor implements StoredTensor {
  readonly isSparse = true;
  readonly shape: number[] = [];
  readonly values: FileTensor | undefined;
  readonly indices: FileTensor | undefined;
  readonly message: ByteRange;

  constructor(cursor: Cursor, end: number, readPart: (isValues: boolean) => FileTensor) {
    this.message = { source: cursor.source, start: cursor.position, length: end - cursor.position };
    while (cursor.next(end)) {
      if (cursor.field === SparseTensorField.values) this.values = readPart(true);
      else if (cursor.field === SparseTensorField.indices) this.indices = readPart(false);
      else if (cursor.field === SparseTensorField.dims)
        cursor.repeated(Wire.varint, () => this.shape.push(cursor.int()));
      else cursor.skip();
    }
  }

  get type(): ElementType | undefined {
    return this.values?.type;
  }

  raw(): undefined {
    return undefined;
  }

  defect(): string | undefined {
    const { values, indices, shape } = this;
    if (values?.shape.length !== 1) return "its values are not a vector";
    const [count] = values.shape;
    const fits = indices
      ? indices.type === "int64" &&
        (sameShape(indices.shape, [count]) || sameShape(indices.shape, [count, shape.length]))
      : count === 0;
    return fits ? (values.defect() ?? indices?.defect()) : "its indices do not fit its values";
  }

  read(): Tensor {
    const defect = this.defect();
    if (defect || !this.values) throw damagedTensor(defect);
    const values = this.values.read();
    const indices = this.indices ? numbersOf(this.indices.read()) : [];
    const dense = zeros(values.type, this.shape);
    const extents = this.indices?.shape.length === 2 ? this.shape : [dense.data.length];
    for (let i = 0; i < values.data.length; i++) {
      let offset = 0;
      for (const [axis, extent] of extents.entries()) {
        const index = indices[i * extents.length + axis];
        if (index < 0 || index >= extent) throw damagedTensor("an index is out of range");
        offset = offset * extent + index;
      }
      dense.data[offset] = values.data[i];
    }
    return dense;
  }
}

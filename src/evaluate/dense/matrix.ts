import { type Shape, sizeOf, type TensorData, zeros } from "../../tensor/tensor.ts";
import { workspaceOf } from "../simd/workspace.ts";

/**
 * A view in which element (i, j) is `data[start + rows[i] + columns[j]]`. Tables of offsets express a transposition,
 * a group of Einsum axes and the windows of a convolution alike, without a copy. No offset is larger than the last.
 */
export interface Matrix<Data extends TensorData = TensorData> {
  readonly data: Data;
  readonly start: number;
  readonly rows: Int32Array;
  readonly columns: Int32Array;
}

/**
 * The offset of every index of `shape`, in row-major order, given the step along each axis.
 * `within` has the offsets along one more axis, the innermost.
 */
export function offsetTable(shape: Shape, strides: readonly number[], within?: Int32Array): Int32Array {
  let filled = within?.length ?? 1;
  const offsets = zeros("int32", [sizeOf(shape) * filled]).data as Int32Array;
  if (offsets.length === 0) return offsets;
  if (within) offsets.set(within);
  const routines = workspaceOf(offsets)?.routines;
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    const end = filled * shape[axis];
    const stride = strides[axis];
    if (routines) routines.extendTable(offsets.byteOffset, filled, end, stride);
    else for (let i = filled; i < end; i++) offsets[i] = offsets[i - filled] + stride;
    filled = end;
  }
  return offsets;
}

export const rowMajor = (data: TensorData, rows: number, columns: number): Matrix => ({
  data,
  start: 0,
  rows: offsetTable([rows], [columns]),
  columns: offsetTable([columns], [1]),
});

export const transposed = ({ data, start, rows, columns }: Matrix): Matrix => ({
  data,
  start,
  rows: columns,
  columns: rows,
});

export const startingAt = ({ data, rows, columns }: Matrix, start: number): Matrix => ({ data, start, rows, columns });

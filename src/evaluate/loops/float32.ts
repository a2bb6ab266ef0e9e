import { type Tensor, zeros } from "../../tensor/tensor.ts";
import { broadcastShape, forEachPair } from "./broadcast.ts";

// The loops that large models spend their element-wise time in. Each sees one array type and calls nothing, which
// makes it about ten times as fast as the general loop.

export type Float32Loop = (
  written: Float32Array,
  left: Float32Array,
  right: Float32Array,
  start: number,
  end: number,
  a: number,
  stepA: number,
  b: number,
  stepB: number,
) => void;

export const addFloat32: Float32Loop = (written, left, right, start, end, a, stepA, b, stepB) => {
  for (let i = start; i < end; i++, a += stepA, b += stepB) written[i] = left[a] + right[b];
};

export const subtractFloat32: Float32Loop = (written, left, right, start, end, a, stepA, b, stepB) => {
  for (let i = start; i < end; i++, a += stepA, b += stepB) written[i] = left[a] - right[b];
};

export const multiplyFloat32: Float32Loop = (written, left, right, start, end, a, stepA, b, stepB) => {
  for (let i = start; i < end; i++, a += stepA, b += stepB) written[i] = left[a] * right[b];
};

export const divideFloat32: Float32Loop = (written, left, right, start, end, a, stepA, b, stepB) => {
  for (let i = start; i < end; i++, a += stepA, b += stepB) written[i] = left[a] / right[b];
};

export function zipFloat32(a: Tensor, b: Tensor, loop: Float32Loop): Tensor {
  const result = zeros(a.type, broadcastShape(a.shape, b.shape));
  const [written, left, right] = [result.data, a.data, b.data] as Float32Array[];
  forEachPair(result.shape, a, b, (start, count, atA, stepA, atB, stepB) =>
    loop(written, left, right, start, start + count, atA, stepA, atB, stepB),
  );
  return result;
}

export function reluFloat32(x: Tensor): Tensor {
  const result = zeros(x.type, x.shape);
  clearNegatives(wordsOf(result.data as Float32Array), wordsOf(x.data as Float32Array));
  return result;
}

const wordsOf = ({ buffer, byteOffset, length }: Float32Array): Int32Array =>
  new Int32Array(buffer, byteOffset, length);

/** Without a branch, since signs are unpredictable. As integers, -0 to -Inf are the words up to 0xff800000. */
function clearNegatives(written: Int32Array, read: Int32Array): void {
  for (let i = 0; i < read.length; i++) {
    const word = read[i];
    written[i] = word & ~((word & ((word + 0x7fffff) | 0)) >> 31);
  }
}

import { isBigInteger } from "../../tensor/element-type.ts";
import { blank, type Tensor } from "../../tensor/tensor.ts";
import type { Kernel, KernelTable } from "../kernel.ts";
import { float64Copy, mapElements, narrowed } from "../loops/elements.ts";
import { activateWithSimd, combineScalarWithSimd } from "../simd/elementwise.ts";
import { Activation, Operation } from "../simd/operation.ts";
import { erf, roundHalfToEven, sigmoid } from "./special-functions.ts";

export type RealFunction = (x: number) => number;

function mapFloat32(x: Tensor, apply: RealFunction): Tensor {
  const result = blank(x.type, x.shape);
  const read = x.data as Float32Array;
  const written = result.data as Float32Array;
  for (let i = 0; i < read.length; i++) written[i] = apply(read[i]);
  return result;
}

/** Computes in float64 and rounds once. 64-bit integers stay exact where there is an `exact` form. */
export function mapNumbers(x: Tensor, apply: RealFunction, exact?: (x: bigint) => bigint): Tensor {
  if (exact && isBigInteger(x.type)) return mapElements(x, x.type, exact);
  if (x.type === "float32") return mapFloat32(x, apply);
  // One array type for all other element types keeps this loop several times as fast.
  const wide = float64Copy(x);
  const { data } = wide;
  for (let i = 0; i < data.length; i++) data[i] = apply(data[i]);
  return narrowed(wide, x.type);
}

export const unary =
  (apply: RealFunction, exact?: (x: bigint) => bigint): Kernel =>
  (call) =>
    mapNumbers(call.tensor(0), apply, exact);

/** The same, with a faster form for large float32 tensors. */
const vectorised =
  (activation: Activation, apply: RealFunction): Kernel =>
  ({ tensor }) =>
    activateWithSimd(activation, tensor(0)) ?? mapNumbers(tensor(0), apply);

export const absoluteBig = (x: bigint): bigint => (x < 0n ? -x : x);

export const unaryKernels: KernelTable = {
  Abs: unary(Math.abs, absoluteBig),
  Acos: unary(Math.acos),
  Acosh: unary(Math.acosh),
  Asin: unary(Math.asin),
  Asinh: unary(Math.asinh),
  Atan: unary(Math.atan),
  Atanh: unary(Math.atanh),
  BitwiseNot: unary(
    (x) => ~x,
    (x) => ~x,
  ),
  Ceil: unary(Math.ceil),
  Cos: unary(Math.cos),
  Cosh: unary(Math.cosh),
  Erf: unary(erf),
  Exp: vectorised(Activation.Exp, Math.exp),
  Floor: unary(Math.floor),
  Log: unary(Math.log),
  Neg: ({ tensor }) =>
    combineScalarWithSimd(Operation.Multiply, tensor(0), -1) ??
    mapNumbers(
      tensor(0),
      (x) => -x,
      (x) => -x,
    ),
  Not: unary((x) => Number(x === 0)),
  Reciprocal: unary((x) => 1 / x),
  Round: unary(roundHalfToEven),
  Sigmoid: vectorised(Activation.Sigmoid, sigmoid),
  Sign: unary(Math.sign),
  Sin: unary(Math.sin),
  Sinh: unary(Math.sinh),
  Sqrt: vectorised(Activation.Sqrt, Math.sqrt),
  Tan: unary(Math.tan),
  Tanh: vectorised(Activation.Tanh, Math.tanh),

  IsNaN: (call) => mapElements(call.tensor(0), "bool", (x: number) => Number(Number.isNaN(x))),

  IsInf({ node, tensor }) {
    const [positive, negative] = [node.int("detect_positive") !== 0, node.int("detect_negative") !== 0];
    const isDetected = (x: number): boolean => (positive && x === Infinity) || (negative && x === -Infinity);
    return mapElements(tensor(0), "bool", (x: number) => Number(isDetected(x)));
  },
};

import type { ElementType } from "../tensor/element-type.ts";
import { isHalf } from "../tensor/element-type.ts";
import { rounderOf } from "../tensor/float-format.ts";
import { type Datum, isSequence, isTensor, type NumberArray, zeros } from "../tensor/tensor.ts";

/** The type that carries `type` in float64 mode. Narrower floats are quantised data and stay as they are. */
export const widenedType = (type: ElementType): ElementType => (type === "float32" || isHalf(type) ? "float64" : type);

export function widen(datum: Datum): Datum {
  if (isSequence(datum)) return { items: datum.items.map(widen) };
  if (!isTensor(datum)) return { present: datum.present && widen(datum.present) };
  if (widenedType(datum.type) === datum.type) return datum;
  const wide = zeros("float64", datum.shape);
  (wide.data as Float64Array).set(datum.data as NumberArray);
  return wide;
}

/** Rounds a fresh 16-bit result in place; kernels leave it at the precision of its Float32Array. */
export function roundResult(result: Datum, inputs: readonly (Datum | undefined)[]): Datum {
  if (!isTensor(result) || !isHalf(result.type)) return result;
  const data = result.data as Float32Array;
  if (inputs.some((input) => input && isTensor(input) && input.data === data)) return result;
  const round = rounderOf(result.type);
  for (let i = 0; i < data.length; i++) data[i] = round(data[i]);
  return result;
}

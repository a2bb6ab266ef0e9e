import type { Node } from "../../graph/node.ts";
import { elementText } from "../../tensor/element-text.ts";
import {
  bitsOf,
  type ElementType,
  elementTypeOfCode,
  elementTypeOfOnnxName,
  isFloat,
} from "../../tensor/element-type.ts";
import { type FloatFormat, floatFormat, roundToFormat } from "../../tensor/float-format.ts";
import { rawOfTensor, tensorFromRaw } from "../../tensor/raw.ts";
import { type BigArray, type NumberArray, type Tensor, tensorOf } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable, unsupported } from "../kernel.ts";
import { float64Copy, mapElements, narrowed } from "../loops/elements.ts";

/** The type that an attribute names by its code, as the node declares it. */
function declaredType(node: Node, name: string): ElementType {
  const code = node.int(name);
  return elementTypeOfCode(code) ?? unsupported(`element type ${code}`);
}

/** The type to produce for an attribute that names one, or `fallback` if the attribute is absent. */
export function requestedType({ node, resultType }: Call, name: string, fallback?: ElementType): ElementType {
  return resultType(fallback && !node.attribute(name) ? fallback : declaredType(node, name));
}

function toFloat8(value: number, format: FloatFormat, node: Node): number {
  const keepsInfinityOut = format.specials === "nan-at-negative-zero" && node.opset < 24;
  if (keepsInfinityOut && Math.abs(value) === Infinity) return NaN;
  return roundToFormat(Math.max(-format.max, Math.min(format.max, value)), format);
}

/** float8e8m0 holds the powers of two from 2^-127 to 2^127, and NaN. */
function toPowerOfTwo(value: number, mode: string, saturates: boolean): number {
  const magnitude = Math.max(2 ** -127, Math.min(2 ** 127, Math.abs(value)));
  if (!saturates && magnitude !== Math.abs(value)) return NaN;
  let below = 2 ** Math.floor(Math.log2(magnitude));
  if (below > magnitude) below /= 2;
  const goesUp = mode === "up" ? magnitude > below : mode === "nearest" && magnitude >= 1.5 * below;
  return goesUp ? 2 * below : below;
}

function parseNumber(text: string, to: ElementType): number | bigint {
  const trimmed = text.trim();
  if (!isFloat(to) && /^[+-]?\d+$/.test(trimmed)) return BigInt(trimmed);
  if (/^[+-]?inf(inity)?$/i.test(trimmed)) return trimmed.startsWith("-") ? -Infinity : Infinity;
  if (/^[+-]?nan$/i.test(trimmed)) return NaN;
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(trimmed) ? Number(trimmed) : invalid(`"${text}" is no number`);
}

function cast(x: Tensor, to: ElementType, node: Node): Tensor {
  if (x.type === to) return x;
  if (to === "string") return mapElements(x, to, (element) => elementText(element, x.type).replace("Infinity", "INF"));
  if (Array.isArray(x.data)) {
    return tensorOf(
      to,
      x.shape,
      x.data.map((text) => parseNumber(text, to)),
    );
  }
  if (to.startsWith("float8")) {
    const [format, saturates] = [floatFormat(to), node.int("saturate", 1) !== 0];
    const mode = node.string("round_mode", "up");
    if (!["up", "down", "nearest"].includes(mode)) invalid(`${node.opType} has no round_mode "${mode}"`);
    if (!format) return mapElements(x, to, (element) => toPowerOfTwo(Number(element), mode, saturates));
    if (saturates) return mapElements(x, to, (element) => toFloat8(Number(element), format, node));
  }
  if (isFloat(to)) return narrowed(float64Copy(x), to);
  return tensorOf(to, x.shape, x.data as NumberArray | BigArray);
}

export const castKernels: KernelTable = {
  Cast(call) {
    const { node } = call;
    if (node.opset >= 6) return cast(call.tensor(0), requestedType(call, "to"), node);
    const name = node.string("to");
    const to = elementTypeOfOnnxName(name.toLowerCase()) ?? invalid(`Cast has no type "${name}"`);
    return cast(call.tensor(0), call.resultType(to), node);
  },

  CastLike: ({ node, tensor }) => cast(tensor(0), tensor(1).type, node),

  BitCast({ node, tensor, resultType }) {
    const to = declaredType(node, "to");
    let x = tensor(0);
    if (x.type === resultType("float32") && bitsOf(to) !== bitsOf(x.type)) {
      // In float64 mode only the width tells the declared type, and two types have 16 bits.
      if (x.type === "float64" && bitsOf(to) === 16) unsupported("BitCast of a 16-bit float in float64 mode");
      x = cast(x, "float32", node);
    }
    if (bitsOf(to) !== bitsOf(x.type)) invalid(`BitCast needs types of one width, not ${x.type} and ${to}`);
    return tensorFromRaw(to, x.shape, (raw) => raw.set(rawOfTensor(x)));
  },
};

import type { Node } from "../../graph/node.ts";
import { type ElementType, elementTypeOfCode, isBigInteger } from "../../tensor/element-type.ts";
import { type NumberArray, type Shape, sameShape, type Tensor } from "../../tensor/tensor.ts";
import { type Call, invalid, unsupported } from "../kernel.ts";
import { broadcastStrides } from "../loops/broadcast.ts";
import { soleNumber } from "../loops/elements.ts";
import { offsetTable } from "./matrix.ts";

/** The elements of a tensor whose type is neither a string nor a 64-bit integer. */
export const numbersIn = (tensor: Tensor): NumberArray => tensor.data as NumberArray;

export function requireRank(name: string, { shape }: Tensor, lowest: number, highest = lowest): void {
  if (shape.length >= lowest && shape.length <= highest) return;
  const range = highest === Infinity ? `${lowest} or more` : lowest === highest ? lowest : `${lowest} to ${highest}`;
  invalid(`${name} must have rank ${range}, not shape [${shape}]`);
}

/** An omitted input passes. */
export function requireShape(name: string, tensor: Tensor | undefined, expected: Shape): void {
  if (tensor && !sameShape(tensor.shape, expected)) {
    invalid(`${name} must have shape [${expected}], not [${tensor.shape}]`);
  }
}

export function optionalNumber(call: Call, index: number, name: string, fallback: number): number {
  const tensor = call.optional(index);
  return tensor ? soleNumber(tensor, name) : fallback;
}

/** The size of each of `parts` equal parts. */
export function divideEvenly(what: string, total: number, parts: number): number {
  if (!(parts > 0) || total % parts !== 0) invalid(`${what}: ${total} does not divide into ${parts} equal parts`);
  return total / parts;
}

/** The entry of `choices` that a string attribute names. */
export function choose<Choice>(attribute: string, name: string, choices: Readonly<Record<string, Choice>>): Choice {
  if (!Object.hasOwn(choices, name)) unsupported(`${attribute} ${JSON.stringify(name)}`);
  return choices[name];
}

/** For each element of a tensor of shape `target`, the index of the element that is broadcast to it. */
export const broadcastOffsets = (shape: Shape, target: Shape): Int32Array =>
  offsetTable(target, broadcastStrides(shape, target));

/** The element type that an attribute names, unless it is absent or 0. */
export function typeAttribute(node: Node, name: string): ElementType | undefined {
  const code = node.int(name, 0);
  return code === 0 ? undefined : (elementTypeOfCode(code) ?? unsupported(`${name} ${code}`));
}

/** For operators that admit every type but weigh or add elements, which float64 cannot do exactly for these. */
export function requireNumbers(node: Node, { type }: Tensor): void {
  if (type === "string" || type === "bool" || isBigInteger(type)) unsupported(`this ${node.opType} on ${type}`);
}

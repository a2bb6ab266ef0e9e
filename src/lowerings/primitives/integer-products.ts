import { refuse } from "../../diagnostics/error.ts";
import { settingsOf } from "../../graph/builder.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { type ElementType, integerRange, isInteger } from "../../tensor/element-type.ts";
import { integersBetween } from "../../tensor/indices.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import { combined, joined, type Size, sizeAt, sizesOf } from "../functions/sizes.ts";
import { type Body, type Lowering, lowering, onTypes } from "../lowering.ts";
import { reshaped } from "../reshape.ts";
import { alongAxis, fixedSize, repeated, swapping } from "../shapes.ts";
import { unknownSize } from "../versions/adapter.ts";

// Products of 8-bit integers for runtimes that multiply only floats. float32 holds every integer up to 2^24, so a
// longer sum is taken in parts that stay below it, and the parts are added as int32.

const LARGEST_EXACT = 2 ** 24;

/** The integers less their zero point, and a bound on their magnitude. */
interface Operand {
  readonly levels: Value;
  readonly bound: number;
}

/** Where the two operands and their zero points are among a node's inputs. */
type Places = readonly [a: number, b: number, zeroOfA: number, zeroOfB: number];

const PLAIN: Places = [0, 1, 2, 3];
const SCALED: Places = [0, 3, 2, 5];

const isSingle = (op: Primitives, value: Value): boolean => op.facts.shape(value)?.every((size) => size === 1) ?? false;

/** A scale or zero point that broadcasts. A vector runs along the axis that `following` others follow. */
export function spreadParameter(op: Primitives, parameter: Value, following: number): Value {
  if (op.rankOf(parameter) !== 1) return parameter;
  return isSingle(op, parameter) ? op.Reshape(parameter, []) : alongAxis(op, parameter, 0, following + 1);
}

function centered(op: Primitives, data: Value, zero: Value | undefined, following: number, type: ElementType): Operand {
  const [low, high] = integerRange(op.elementOf(data)).map(Number);
  const isSmall = zero && isStatic(op.facts.shape(zero));
  const zeros = !zero ? [0] : ((isSmall ? op.known(zero) : undefined) ?? [low, high]);
  const bound = zeros.reduce((most, point) => Math.max(most, point - low, high - point), 1);
  const levels = op.cast(data, type);
  if (!zero || zeros.every((point) => point === 0)) return { levels, bound };
  return { levels: op.Sub(levels, spreadParameter(op, op.cast(zero, type), following)), bound };
}

function largestDivisor(count: number, most: number): number {
  let divisor = Math.max(1, Math.min(count, most));
  while (count % divisor !== 0) divisor--;
  return divisor;
}

const addedParts = (op: Primitives, parts: Value, axis: number): Value =>
  op.reduce("ReduceSum", op.cast(parts, "int32"), [axis], false);

/** Splits an axis into `count` parts of `length`, after filling it up with `missing` zeros. */
function inParts(op: Primitives, data: Value, axis: number, count: Size, length: number, missing: Size): Value {
  const rank = op.rankOf(data);
  const pads = joined(op, [...repeated(0, rank + axis), missing, ...repeated(0, rank - 1 - axis)]);
  const padded = missing === 0 ? data : op.call("Pad", [data, op.ints(pads)]);
  return reshaped(op, padded, [...sizesOf(op, data, 0, axis), count, length, ...sizesOf(op, data, axis + 1)]);
}

/** The exact product, as float32 if one part is enough and otherwise as int32. */
function exactMatMul(op: Primitives, a: Operand, b: Operand): Value {
  const most = Math.floor(LARGEST_EXACT / (a.bound * b.bound));
  const [rankOfA, rankOfB] = [op.facts.shape(a.levels)?.length, op.rankOf(b.levels)];
  const inner = Math.max(0, rankOfB - 2);
  const terms = fixedSize(op.facts, a.levels, -1) ?? sizeAt(op, b.levels, inner);
  if (typeof terms === "number" && terms <= most) return op.call("MatMul", [a.levels, b.levels]);
  if (rankOfA === 1 && rankOfB > 1)
    return op.Squeeze(exactMatMul(op, { ...a, levels: op.Unsqueeze(a.levels, [0]) }, b), [-2]);
  if (rankOfB === 1) return op.Squeeze(exactMatMul(op, a, { ...b, levels: op.Unsqueeze(b.levels, [1]) }), [-1]);

  // Parts that divide the axis need no padding, but many short ones are slow.
  const divisor = typeof terms === "number" ? largestDivisor(terms, most) : 0;
  const length = 4 * divisor > most ? divisor : most;
  const count = combined(op, combined(op, terms, "Add", length - 1), "Div", length);
  const missing = combined(op, combined(op, count, "Mul", length), "Sub", terms);
  const rank = op.rankOf(a.levels);
  const rows = op.Transpose(
    inParts(op, a.levels, rank - 1, count, length, missing),
    swapping(rank + 1, rank - 2, rank - 1),
  );
  const parts = op.call("MatMul", [rows, inParts(op, b.levels, inner, count, length, missing)]);
  return addedParts(op, parts, Math.max(rank, rankOfB) - 2);
}

const factors = (
  op: Primitives,
  node: Node,
  [a, b, zeroOfA, zeroOfB]: Places,
  type: ElementType,
): [Operand, Operand] => [
  centered(op, node.input(a), node.inputs[zeroOfA], 1, type),
  centered(op, node.input(b), node.inputs[zeroOfB], 0, type),
];

/** The base of the two digits that an image is split into when one channel alone has too many taps. */
const DIGIT = 16;

/** As `exactMatMul`. Each part of a group's channels becomes a group of its own. */
function exactConv(op: Primitives, node: Node, image: Operand, filters: Operand): Value {
  const shape = op.facts.shape(filters.levels);
  if (!isStatic(shape)) return unknownSize(`the filter of ${node.opType}`);
  const [maps, channels, ...kernel] = shape;
  const most = Math.floor(LARGEST_EXACT / (image.bound * filters.bound * sizeOf(kernel)));
  if (channels <= most) return op.call("Conv", [image.levels, filters.levels], settingsOf(node));
  if (most === 0) return convOfDigits(op, node, image, filters);

  const length = largestDivisor(channels, most);
  const [groups, count] = [node.int("group"), channels / length];
  const split = op.Reshape(filters.levels, [groups, maps / groups, count, length * sizeOf(kernel)]);
  const regrouped = op.Reshape(op.Transpose(split, [0, 2, 1, 3]), [maps * count, length, ...kernel]);
  const parts = op.call("Conv", [image.levels, regrouped], { ...settingsOf(node), group: groups * count });
  const batch = sizeAt(op, parts, 0);
  const area = integersBetween(2, shape.length).map((axis) => sizeAt(op, parts, axis));
  const sums = addedParts(op, reshaped(op, parts, [batch, groups, count, maps / groups, ...area]), 2);
  return reshaped(op, sums, [batch, maps, ...area]);
}

function convOfDigits(op: Primitives, node: Node, image: Operand, filters: Operand): Value {
  if (image.bound <= DIGIT)
    refuse(
      "conversion-limit",
      `the filter of ${node.opType} is too large to be summed exactly in float32`,
      "use a target that has the operator",
    );
  const base = op.scalar(DIGIT, "float32");
  const high = op.call("Floor", [op.Div(image.levels, base)]);
  const [sumOfHigh, sumOfLow] = [high, op.Sub(image.levels, op.Mul(high, base))].map((levels) =>
    op.cast(exactConv(op, node, { levels, bound: DIGIT }, filters), "int32"),
  );
  return op.Add(op.Mul(sumOfHigh, op.scalar(DIGIT, "int32")), sumOfLow);
}

function convolved(op: Primitives, node: Node, [x, w, zeroOfX, zeroOfW]: Places): Value {
  const image = centered(op, node.input(x), node.inputs[zeroOfX], 0, "float32");
  const filters = centered(op, node.input(w), node.inputs[zeroOfW], op.rankOf(node.input(w)) - 1, "float32");
  return exactConv(op, node, image, filters);
}

/** Sums in the output's quantisation. The factor is formed first, as runtimes do, since that decides the ties. */
export function requantized(op: Primitives, sums: Value, product: Value, scale: Value, zero: Value | undefined): Value {
  const factor = op.Div(product, spreadParameter(op, op.cast(scale, "float32"), 0));
  const steps = op.Mul(op.cast(sums, "float32"), factor);
  return op.call("QuantizeLinear", [steps, op.scalar(1, "float32"), zero && spreadParameter(op, zero, 0)]);
}

function scaledResult(op: Primitives, node: Node, sums: Value, afterA: number, afterB: number): Value {
  const scale = (input: number, following: number): Value =>
    spreadParameter(op, op.cast(node.input(input), "float32"), following);
  return requantized(op, sums, op.Mul(scale(1, afterA), scale(4, afterB)), node.input(6), node.input(7));
}

const qLinearConv: Body = (op, node) => {
  const [sums, bias] = [convolved(op, node, SCALED), node.inputs[8]];
  const area = op.rankOf(node.input(3)) - 2;
  const biased = bias ? op.Add(op.cast(sums, "int32"), alongAxis(op, bias, 0, area + 1)) : sums;
  return scaledResult(op, node, biased, 0, area);
};

type Product = (op: Primitives, node: Node, places: Places) => Value;

const inFloats: Product = (op, node, places) => exactMatMul(op, ...factors(op, node, places, "float32"));

const inIntegers: Product = (op, node, places) =>
  op.call(
    "MatMul",
    factors(op, node, places, "int32").map(({ levels }) => levels),
  );

/** Few runtimes have a fast MatMul for int32. */
const INTEGER_PENALTY = 100;

export function integerProductLowerings(): Lowering[] {
  const when = onTypes("integers", isInteger);
  const matMuls = (name: string, product: Product, penalty = 0): Lowering[] => [
    lowering("MatMulInteger", name, (op, node) => op.cast(product(op, node, PLAIN), "int32"), { penalty }),
    lowering("QLinearMatMul", name, (op, node) => scaledResult(op, node, product(op, node, SCALED), 1, 0), {
      penalty,
      when,
    }),
  ];
  return [
    ...matMuls("as exact sums in float32", inFloats),
    ...matMuls("as a MatMul of int32", inIntegers, INTEGER_PENALTY),
    lowering("ConvInteger", "as exact sums in float32", (op, node) => op.cast(convolved(op, node, PLAIN), "int32")),
    lowering("QLinearConv", "as exact sums in float32", qLinearConv),
  ];
}

import type { Facts } from "../../graph/facts.ts";
import type { Value } from "../../graph/value.ts";
import { sameDims } from "../../tensor/value-type.ts";
import { integersOf, isLastAxis } from "../view/settings.ts";
import { beforeCopies } from "./chain.ts";
import { scalingOf } from "./factor.ts";
import { beforeReshapes } from "./positions.ts";

// The arithmetic of a rotary embedding: each pair (a, b) of features becomes (a cos - b sin, a sin + b cos).

export interface Rotation {
  readonly data: Value;
  readonly cos: Value;
  readonly sin: Value;
  /** A pair is two neighbours, and not one feature of each half. */
  readonly isInterleaved: boolean;
  /** `cos` and `sin` have an entry for each feature, and not for each pair. */
  readonly isFullWidth: boolean;
  /** How many features turn. */
  readonly width: number;
}

/** `count` features of `whole`, from `start` on. */
interface Part {
  readonly whole: Value;
  readonly start: number;
  readonly step: number;
  readonly count: number;
}

function widthOf(value: Value | undefined, facts: Facts): number {
  const width = value && facts.shape(value)?.at(-1);
  return typeof width === "number" ? width : Number.NaN;
}

/** Where a Split or a Slice of the last axis starts, and its step. */
function cutOf(value: Value, facts: Facts): readonly [start: number, step: number] | undefined {
  const node = value.producer;
  if (node?.is("Split") && isLastAxis(node.int("axis"), value, facts)) {
    const earlier = node.outputs.slice(0, node.outputs.indexOf(value));
    return [earlier.reduce((sum, part) => sum + widthOf(part, facts), 0), 1];
  }
  if (!node?.is("Slice")) return undefined;
  const [starts, axes, steps] = ["starts", "axes", "steps"].map((name) => integersOf(node, name, facts));
  if (!starts || !axes || !steps || steps.some((step) => step <= 0)) return undefined;
  const last = starts.findIndex((_, i) => isLastAxis(axes[i] ?? i, value, facts));
  const [from, to] = [node.input(0), value].map((side) => facts.shape(side)?.slice(0, -1));
  if (last < 0 || !sameDims(from, to)) return undefined;
  return [starts[last] < 0 ? starts[last] + widthOf(node.input(0), facts) : starts[last], steps[last] ?? 1];
}

function partOf(given: Value, facts: Facts): Part | undefined {
  const value = beforeCopies(given, facts);
  const [cut, source] = [cutOf(value, facts), value.producer?.inputs[0]];
  return cut && source && { whole: source, start: cut[0], step: cut[1], count: widthOf(value, facts) };
}

/** The value whose pairs have these as their first and second members. */
function pairedIn(first: Value, second: Value, isInterleaved: boolean, facts: Facts): Value | undefined {
  const [a, b] = [partOf(first, facts), partOf(second, facts)];
  if (!a || a.whole !== b?.whole || a.count !== b.count || 2 * a.count !== widthOf(a.whole, facts)) return undefined;
  const [step, distance] = isInterleaved ? [2, 1] : [1, a.count];
  return a.start === 0 && b.start === distance && a.step === step && b.step === step ? a.whole : undefined;
}

interface Members {
  readonly first: Value;
  readonly second: Value;
  readonly isInterleaved: boolean;
}

/** The two values that are put side by side along the last axis, or stacked and flattened into it. */
export function membersOf(value: Value, facts: Facts): Members | undefined {
  const joinedValue = beforeReshapes(value, facts);
  const node = joinedValue.producer;
  if (!node?.is("Concat") || node.inputs.length !== 2 || !isLastAxis(node.int("axis"), joinedValue, facts))
    return undefined;
  const [first, second] = [node.input(0), node.input(1)];
  const [shape, joinedShape] = [facts.shape(value), facts.shape(joinedValue)];
  if (sameDims(shape, joinedShape)) return { first, second, isInterleaved: false };
  const halved = shape && [...shape.slice(0, -1), widthOf(value, facts) / 2];
  const [a, b] = [first, second].map((member) => {
    const source =
      member.producer?.is("Unsqueeze") || member.producer?.is("Reshape") ? member.producer.inputs[0] : undefined;
    return source && widthOf(member, facts) === 1 && sameDims(facts.shape(source), halved) ? source : undefined;
  });
  return a && b && { first: a, second: b, isInterleaved: true };
}

interface Signed {
  readonly value: Value;
  readonly sign: number;
}

function signed(given: Value, facts: Facts): Signed {
  const value = beforeCopies(given, facts);
  const node = value.producer;
  if (node?.is("Neg")) return { value: beforeCopies(node.input(0), facts), sign: -1 };
  const [data, factor] = (node && scalingOf(node, facts)) ?? [];
  const isNegation = data && factor?.power === 0 && factor.amount.value === -1;
  return isNegation && sameDims(facts.shape(data), facts.shape(value))
    ? { value: beforeCopies(data, facts), sign: -1 }
    : { value, sign: 1 };
}

/** A term of a sum, read as features times an entry of a table. */
interface Product extends Signed {
  readonly table: Value;
}

/** Each way to read a value as the sum of two such products. */
function productPairs(sum: Value, facts: Facts): (readonly [Product, Product])[] {
  const node = beforeCopies(sum, facts).producer;
  if (!node?.is("Add") && !node?.is("Sub")) return [];
  const [left, right] = [0, 1].map((side): Product[] => {
    const product = beforeCopies(node.input(side), facts).producer;
    if (!product?.is("Mul")) return [];
    return [0, 1].map((i) => {
      const { value, sign } = signed(product.input(i), facts);
      return { value, sign: side === 1 && node.is("Sub") ? -sign : sign, table: product.input(1 - i) };
    });
  });
  return left.flatMap((a) => right.flatMap((b) => [[a, b] as const, [b, a] as const]));
}

/** `x * cos + (-b, a) * sin`. */
function byQuarterTurn(result: Value, facts: Facts): Rotation | undefined {
  for (const [plain, turned] of productPairs(result, facts)) {
    const members = plain.sign === 1 ? membersOf(turned.value, facts) : undefined;
    if (!members) continue;
    const { isInterleaved } = members;
    const [b, a] = [signed(members.first, facts), signed(members.second, facts)];
    const data = pairedIn(a.value, b.value, isInterleaved, facts);
    if (data && beforeCopies(data, facts) === plain.value && a.sign === turned.sign && b.sign === -turned.sign)
      return {
        data: plain.value,
        cos: plain.table,
        sin: turned.table,
        isInterleaved,
        isFullWidth: true,
        width: widthOf(data, facts),
      };
  }
  return undefined;
}

/** `(a * cos - b * sin, a * sin + b * cos)`. */
function byMembers(result: Value, facts: Facts): Rotation | undefined {
  const members = membersOf(result, facts);
  if (!members) return undefined;
  const { isInterleaved } = members;
  for (const [a, b] of productPairs(members.first, facts)) {
    const data = a.sign === 1 && b.sign === -1 ? pairedIn(a.value, b.value, isInterleaved, facts) : undefined;
    const is = ({ value, sign, table }: Product, features: Product, other: Product): boolean =>
      sign === 1 && value === features.value && table === other.table;
    if (data && productPairs(members.second, facts).some(([c, d]) => is(c, a, b) && is(d, b, a)))
      return { data, cos: a.table, sin: b.table, isInterleaved, isFullWidth: false, width: widthOf(data, facts) };
  }
  return undefined;
}

const wholeRotation = (result: Value, facts: Facts): Rotation | undefined =>
  byQuarterTurn(result, facts) ?? byMembers(result, facts);

/** The rotation of the first features, with the others appended as they were. */
function partialRotation(result: Value, facts: Facts): Rotation | undefined {
  const members = membersOf(result, facts);
  const resting = members?.isInterleaved === false ? partOf(members.second, facts) : undefined;
  const rotation = members && resting && wholeRotation(members.first, facts);
  const turning = rotation && partOf(rotation.data, facts);
  if (!rotation || !resting || turning?.whole !== resting.whole || turning.start !== 0) return undefined;
  const isRest = resting.start === rotation.width && resting.start + resting.count === widthOf(resting.whole, facts);
  return isRest && turning.step === 1 && resting.step === 1 ? { ...rotation, data: resting.whole } : undefined;
}

export const rotationOf = (result: Value, facts: Facts): Rotation | undefined =>
  partialRotation(result, facts) ?? wholeRotation(result, facts);

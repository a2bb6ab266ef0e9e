import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import { LARGEST_PARAMETER } from "../../operators/alike.ts";
import { type ElementType, elementTypeOfCode, integerRange, isFloat, isInteger } from "../../tensor/element-type.ts";
import { numbersOf, sizeOf } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import { storedOrDefaultOf } from "./constants.ts";
import { roleOf } from "./roles.ts";
import type { Usage, Use } from "./usage.ts";

/** Integers from here on mean "to the end". tf2onnx writes this one, and other exporters larger ones. */
export const UNBOUNDED = 1e9;

/** Where probes should look for a difference. */
export interface Aims {
  /** Values for the data, and rows for the indices. */
  readonly numbers: readonly number[];
  /** Sizes for the free dimensions. */
  readonly sizes: readonly number[];
}

/** A number in a small constant or an attribute. */
export interface Literal {
  readonly number: number;
  /** A `place` lies along an axis, as the end of a slice does. A `parameter` is any other integer with a role. */
  readonly kind: "float" | "integer" | "place" | "parameter";
}

const PLACE_ATTRIBUTE = /^(starts|ends)$|window/;

function attributeLiterals(node: Node): Literal[] {
  return node.attributes.flatMap(({ name, kind, value }): Literal[] => {
    if (kind === "float" || kind === "floats") return [value].flat().map((number) => ({ number, kind: "float" }));
    if ((kind !== "int" && kind !== "ints") || node.is("Constant")) return [];
    return [value].flat().map((number) => ({ number, kind: PLACE_ATTRIBUTE.test(name) ? "place" : "parameter" }));
  });
}

/** No free size moves the end of an axis whose size is fixed. */
function slicesFixedAxes({ node }: Use, facts: Facts): boolean {
  const axes = node.is("Slice") && node.inputs[3] ? facts.dims(node.inputs[3]) : undefined;
  const shape = axes && facts.shape(node.input(0));
  return isStatic(axes) && axes.every((axis) => typeof shape?.at(axis) === "number");
}

function literalsOf(usage: Usage, facts: Facts | undefined): Literal[] {
  const constants = usage.nodes.flatMap((node) => (node.is("Constant") && node.outputs[0]) || []);
  const stored = [...usage.free, ...constants].flatMap((value): Literal[] => {
    const tensor = storedOrDefaultOf(value);
    const attribute = value.producer?.is("Constant") ? value.producer.attributes[0] : undefined;
    let numbers = attribute?.kind === "int" || attribute?.kind === "ints" ? [attribute.value].flat() : [];
    if (tensor?.type && tensor.type !== "string" && sizeOf(tensor.shape) <= LARGEST_PARAMETER) {
      numbers = numbersOf(tensor.read());
      if (isFloat(tensor.type)) return numbers.map((number) => ({ number, kind: "float" }));
    }
    const uses = numbers.length > 0 ? usage.reach(value) : [];
    const isParameter = uses.map(roleOf).some((role) => role?.holdsSizes || role?.usualShape?.(1).length);
    const isPlace = uses.some((use) => roleOf(use)?.isPlace && !(facts && slicesFixedAxes(use, facts)));
    const kind = isPlace ? "place" : isParameter ? "parameter" : "integer";
    return numbers.map((number) => ({ number, kind }));
  });
  return [...stored, ...usage.nodes.flatMap(attributeLiterals)];
}

/** A spelled-out Trilu or Slice compares positions with its bound, or with the integer next to that. */
const marksPlace = ({ number, kind }: Literal, place: number): boolean =>
  kind === "place" ? number === place : kind === "integer" && Math.abs(Math.abs(number) - Math.abs(place)) <= 1;

/** The finite numbers other than 0 that only one of two pieces holds. */
export function unsharedLiterals(usages: readonly Usage[], facts?: Facts): Literal[] {
  const sides = usages.map((usage) => literalsOf(usage, facts));
  return sides.flatMap((literals, side) => {
    const others = sides[1 - side];
    const numbers = new Set(others.map(({ number }) => number));
    const isShared = ({ number, kind }: Literal): boolean =>
      kind === "place" ? others.some((other) => marksPlace(other, number)) : numbers.has(number);
    return literals.filter((literal) => literal.number !== 0 && Number.isFinite(literal.number) && !isShared(literal));
  });
}

/** A size at which an axis reaches past an integer, counted from either end. */
export const sizePast = (number: number): number => Math.abs(number) + 2;

const ascending = (numbers: readonly number[]): number[] => [...new Set(numbers)].sort((a, b) => a - b);

export function aimsOf(literals: readonly Literal[]): Aims {
  const bounded = literals.filter(({ number }) => Math.abs(number) < UNBOUNDED);
  return {
    numbers: [
      ...new Set(literals.flatMap(({ number, kind }) => (kind === "float" || kind === "integer" ? number : []))),
    ],
    sizes: ascending(
      bounded.flatMap(({ number, kind }) => (kind === "place" || kind === "integer" ? sizePast(number) : [])),
    ),
  };
}

export const joinedAims = (all: readonly Aims[]): Aims => ({
  numbers: [...new Set(all.flatMap(({ numbers }) => numbers))],
  sizes: ascending(all.flatMap(({ sizes }) => sizes)),
});

/** The first integers that do not fit the types which the nodes cast to. */
export function castLimits(nodes: readonly Node[]): number[] {
  const types = nodes.flatMap((node): ElementType[] => {
    const type = node.is("Cast") ? elementTypeOfCode(node.get("int", "to") ?? 0) : undefined;
    return type && isInteger(type) ? [type] : [];
  });
  return types.map((type) => Number(integerRange(type)[1]) + 1).filter(Number.isSafeInteger);
}

/** Whether float32 explains a gap between float64 pieces: one has a rounded float32 constant, or computes in float32. */
export function restsOnFloat32(usages: readonly Usage[], literals: readonly Literal[]): boolean {
  const isRounded = ({ number }: Literal): boolean =>
    Math.fround(number) === number && !Number.isInteger(number * 1024);
  const statesPrecision = (node: Node): boolean =>
    Boolean(node.signature?.attributes.has("stash_type") || node.attribute("softmax_precision"));
  return literals.some(isRounded) || usages.some(({ nodes }) => nodes.some(statesPrecision));
}

import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import type { AttributeSpec } from "../../schema/signature.ts";
import { isInteger } from "../../tensor/element-type.ts";
import { fromFront } from "../../tensor/indices.ts";
import { numbersOf, tensorKey } from "../../tensor/tensor.ts";
import type { Dims } from "../../tensor/value-type.ts";
import { storedAmount } from "./amount.ts";
import { type Expression, ofNumber } from "./expression.ts";

// A node's parameters, in a form that does not depend on how they are stored.

/** Attributes that do not change what inference computes. */
const IRRELEVANT: readonly string[] = ["momentum", "consumed_inputs", "spatial", "is_test"];

function specsOf(node: Node): AttributeSpec[] {
  return [...(node.signature?.attributes.values() ?? [])].filter(({ name }) => !IRRELEVANT.includes(name));
}

export function floatsOf(node: Node): (Expression | undefined)[] {
  return specsOf(node).flatMap(({ kind, name }) => {
    if (kind !== "float") return [];
    const value = node.get("float", name);
    return [value === undefined ? undefined : ofNumber(storedAmount(value, "float32"))];
  });
}

function settingText(node: Node, { kind, name }: AttributeSpec, rank: number | undefined): string {
  if (kind === "tensor") {
    const stored = node.get(kind, name);
    return stored ? tensorKey(stored.read()) : "";
  }
  const value = node.get(kind, name);
  return JSON.stringify(name === "axis" && typeof value === "number" ? fromFront(value, rank) : value) ?? "";
}

/** Every attribute but the floats and the subgraphs. */
export function settingsText(node: Node, facts: Facts): string {
  const data = node.inputs[0];
  // These count a negative axis by the rank of their output.
  const rank = data && !node.is("OneHot") ? facts.shape(data)?.length : undefined;
  return specsOf(node)
    .filter(({ kind }) => kind !== "float" && kind !== "graph")
    .map((spec) => `${spec.name}=${settingText(node, spec, rank)}`)
    .join(" ");
}

/** Integers that are an attribute in old opsets and an input in new ones: none if absent, undefined if not constant. */
export function integersOf(node: Node, name: string, facts: Facts): readonly number[] | undefined {
  const index = node.signature?.inputs.findIndex((parameter) => parameter.name === name) ?? -1;
  const input = node.inputs[index];
  if (!input) return index < 0 ? (node.ints(name) ?? []) : [];
  const constant = facts.constant(input);
  if (constant) return isInteger(constant.type) ? numbersOf(constant) : undefined;
  return facts.shape(input)?.[0] === 0 ? [] : undefined;
}

/** The axes that a reduction runs over, in order and from the front if the rank is known. */
export function reducedAxes(node: Node, facts: Facts): readonly number[] | undefined {
  const shape = facts.shape(node.input(0));
  if (node.is("GlobalAveragePool")) return shape && [...shape.keys()].slice(2);
  const axes = integersOf(node, "axes", facts);
  if (axes?.length === 0) return node.int("noop_with_empty_axes", 0) ? axes : shape && [...shape.keys()];
  return axes?.map((axis) => fromFront(axis, shape?.length)).sort((a, b) => a - b);
}

/** Larger than any size, and what exporters write for "to the end" is at least this. */
const OPEN_END = 2 ** 31 - 1;

/** The axes that a Slice with constant bounds really cuts; empty if it cuts none. */
export function slicedRanges(node: Node, shape: Dims | undefined, facts: Facts): string | undefined {
  const [starts, ends, axes, steps] = ["starts", "ends", "axes", "steps"].map((name) => integersOf(node, name, facts));
  if (!starts || !ends || !axes || !steps || steps.some((step) => step <= 0)) return undefined;
  const ranges = starts.flatMap((start, i) => {
    const axis = fromFront(axes[i] ?? i, shape?.length);
    const size = shape?.[axis];
    const position = (bound: number): number => {
      if (typeof size !== "number" || bound === 0) return bound >= OPEN_END ? Infinity : bound;
      return bound >= size ? Infinity : Math.max(0, fromFront(bound, size));
    };
    const [first, end] = [position(start), position(ends[i])];
    const range = first === end ? "none" : `${first}:${end}:${steps[i] ?? 1}`;
    return range === "0:Infinity:1" ? [] : [`${axis}=${range}`];
  });
  return ranges.sort().join(" ");
}

export const isLastAxis = (axis: number, value: Value, facts: Facts): boolean =>
  axis === -1 || axis + 1 === facts.shape(value)?.length;

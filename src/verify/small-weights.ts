import type { Facts } from "../graph/facts.ts";
import type { Node, Ports } from "../graph/node.ts";
import { Value } from "../graph/value.ts";
import { isNarrowInteger, weightOf } from "../lowerings/weights.ts";
import { fromFront } from "../tensor/indices.ts";
import { relabeled } from "../tensor/repacked-tensor.ts";
import { sizeOf } from "../tensor/tensor.ts";
import { type Dim, type Dims, isStatic, staticSizeOf, tensorType } from "../tensor/value-type.ts";

// Small inputs for the nodes whose lowerings repack stored weights. A stored input stays stored, and holds the first
// of the real numbers.

const KEPT_ROWS = 3;
const KEPT_BLOCKS = 2;

const fewRows = (shape: Dims): Dim[] =>
  shape.map((size) => (typeof size === "number" ? Math.min(size, KEPT_ROWS) : size));

/** The shapes of the data and of its scales: a few rows, of a few whole blocks and the last one as it is. */
function smallShapes(node: Node, data: Dims, scale: Dims): [data: Dims, scale: Dims] {
  const [rows, block] = [fewRows(data), node.int("block_size", 0)];
  const axis = fromFront(node.int("axis", 1), data.length);
  const size = data[axis];
  if (block <= 0 || scale.length !== data.length) return [rows, typeof size === "number" ? fewRows(scale) : scale];
  if (typeof size !== "number") return [rows, fewRows(scale).with(axis, scale[axis])];
  const length = Math.min(size, KEPT_BLOCKS * block + (size % block));
  return [rows.with(axis, length), fewRows(scale).with(axis, Math.ceil(length / block))];
}

/** Undefined for other operators, and where the data has at most `largest` elements. */
export function smallWeightsOf(node: Node, facts: Facts, largest: number): Ports | undefined {
  const isNarrowCast = node.is("Cast") && isNarrowInteger(facts.element(node.input(0)));
  if (!node.is("DequantizeLinear") && !node.is("QuantizeLinear") && !isNarrowCast) return undefined;
  const [data, scale] = [facts.shape(node.input(0)), isNarrowCast ? [] : facts.shape(node.input(1))];
  if (!data || !scale || staticSizeOf(data) <= largest) return undefined;
  const shapes = smallShapes(node, data, scale);
  return node.inputs.map((input, i) => {
    const shape = shapes[Math.min(i, 1)];
    if (!input || (i > 0 && scale.every((size) => size === 1))) return input;
    const [type, weight] = [facts.element(input), weightOf(facts, input)];
    const fits = type && weight && isStatic(shape) && sizeOf(shape) <= sizeOf(weight.shape);
    const source = fits
      ? { initializer: relabeled(weight, type, shape) }
      : { declared: tensorType(type, shape), isInput: true };
    return Object.assign(new Value(""), source);
  });
}

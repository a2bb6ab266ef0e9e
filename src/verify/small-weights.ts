import type { Facts } from "../graph/facts.ts";
import type { Node, Ports } from "../graph/node.ts";
import { Value } from "../graph/value.ts";
import { isNarrowInteger } from "../lowerings/weights.ts";
import { fromFront } from "../tensor/indices.ts";
import { relabeled } from "../tensor/repacked-tensor.ts";
import { type Shape, sizeOf } from "../tensor/tensor.ts";
import { isStatic, tensorType } from "../tensor/value-type.ts";

// Small inputs for the nodes whose lowerings repack stored weights. A stored input stays stored, and holds the first
// of the real numbers.

const KEPT_ROWS = 3;
const KEPT_BLOCKS = 2;

/** The shapes of the data and of its scales: a few rows, of a few whole blocks and the last one as it is. */
function smallShapes(node: Node, data: Shape, scale: Shape): [data: Shape, scale: Shape] {
  const rows = data.map((size) => Math.min(size, KEPT_ROWS));
  if (sizeOf(scale) === 1) return [rows, scale];
  const [axis, block] = [fromFront(node.int("axis", 1), data.length), node.int("block_size", 0)];
  if (block <= 0) return [rows, [rows[axis]]];
  const length = Math.min(data[axis], KEPT_BLOCKS * block + (data[axis] % block));
  return [rows.with(axis, length), rows.with(axis, Math.ceil(length / block))];
}

/** Undefined for other operators, and where the data has at most `largest` elements. */
export function smallWeightsOf(node: Node, facts: Facts, largest: number): Ports | undefined {
  const isNarrowCast = node.is("Cast") && isNarrowInteger(facts.element(node.input(0)));
  if (!node.is("DequantizeLinear") && !node.is("QuantizeLinear") && !isNarrowCast) return undefined;
  const [data, scale = []] = node.inputs.map((input) => (input && facts.shape(input)) ?? [undefined]);
  if (!isStatic(data) || !isStatic(scale) || sizeOf(data) <= largest) return undefined;
  const shapes = smallShapes(node, data, scale);
  return node.inputs.map((input, i) => {
    const shape = shapes[Math.min(i, 1)];
    if (!input || (i > 0 && sizeOf(scale) === 1)) return input;
    const [type, weight] = [facts.element(input), facts.stored(input)];
    const fits = type && weight && !weight.defect() && sizeOf(shape) <= sizeOf(weight.shape);
    const source = fits
      ? { initializer: relabeled(weight, type, shape) }
      : { declared: tensorType(type, shape), isInput: true };
    return Object.assign(new Value(""), source);
  });
}

import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { type ElementType, isFloat, isHalf } from "../../tensor/element-type.ts";
import { tensorType } from "../../tensor/value-type.ts";
import type { Definition } from "./definition.ts";
import { loopOver } from "./loop.ts";
import { stashTypeOf, workingType } from "./precision.ts";
import { isStorable, joined, positions, type Size } from "./sizes.ts";

const typeOf = (op: Primitives, node: Node): ElementType =>
  op.elementOf([0, 1, 2].map((i) => node.input(i)).find((input) => op.facts.element(input)) ?? node.input(0));

const boundsIn = (op: Primitives, node: Node, type: ElementType): Value[] =>
  [0, 1, 2].map((i) => op.cast(node.input(i), type));

/** The number of elements, still in the float type that it is counted in. */
function countIn(op: Primitives, [start, limit, delta]: readonly Value[], type: ElementType): Value {
  const steps = op.Div(op.cast(op.Sub(limit, start), type), op.cast(delta, type));
  return op.call("Relu", [op.call("Ceil", [steps])]);
}

/** What `countIn` gives in float64 for constant bounds, unless numbers cannot hold them. */
export function staticCount(op: Primitives, node: Node, type: ElementType): number | undefined {
  const [start, limit, delta] = [0, 1, 2].map((i) => op.known(node.input(i))?.[0] ?? Number.NaN);
  const count = Math.ceil((type === "float32" ? Math.fround(limit - start) : limit - start) / delta);
  const isExact = isFloat(type) || [start, limit].every(Number.isSafeInteger);
  return isExact && Number.isFinite(count) ? Math.max(count, 0) : undefined;
}

function indicesBelow(op: Primitives, count: Size): Value {
  if (isStorable(count)) return positions(op, count);
  const ones = op.filled(joined(op, [count]), 1, "int64");
  if (op.opset < 11) return op.Squeeze(op.call("NonZero", [ones]), [0]);
  return op.call("CumSum", [ones, op.scalar(0, "int64")], { exclusive: 1 });
}

export const range: Definition = {
  opType: "Range",
  example: { inputs: [{ shape: [] }, { shape: [] }, { shape: [] }] },
  documented(op, node) {
    const type = typeOf(op, node);
    const stash = isHalf(type) ? stashTypeOf(node) : type;
    const bounds = boundsIn(op, node, stash);
    const count = countIn(op, bounds, "float32");
    const scalar = tensorType(stash, []);
    const [, elements] = loopOver(op, {
      count: op.cast(count, "int64"),
      condition: op.cast(count, "bool"),
      initial: [bounds[0]],
      types: [scalar, scalar],
      step: (_, [current]) => [op.Add(current, bounds[2]), current],
    });
    return op.cast(elements, type);
  },
  corrected: {
    reason: "counts its elements in float32, which can lose the last one, and adds up rounding errors",
    body(op, node) {
      const type = typeOf(op, node);
      const wide = isFloat(type) ? workingType(type) : "int64";
      const bounds = boundsIn(op, node, wide);
      const count = staticCount(op, node, wide) ?? op.Reshape(op.cast(countIn(op, bounds, "float64"), "int64"), [1]);
      return op.cast(op.Add(bounds[0], op.Mul(op.cast(indicesBelow(op, count), wide), bounds[2])), type);
    },
  },
};

import { ELLIPSIS, parseEquation } from "../../operators/einsum.ts";
import type { Dim } from "../../tensor/value-type.ts";
import { type Dims, differ } from "../../tensor/value-type.ts";
import { broadcast } from "../broadcast.ts";
import { reject, shapeText } from "../contradiction.ts";
import { each, type ShapeRule, type ShapeRules, type Site } from "../site.ts";

const cannotMultiply = (a: Dims, b: Dims): never =>
  reject("shape-mismatch", `cannot multiply ${shapeText(a)} by ${shapeText(b)}`);

const matMulWith =
  (second: number): ShapeRule =>
  (site) => {
    const a = site.ranked(0, 1);
    const b = site.ranked(second, 1);
    if (!a || !b) return undefined;
    const inner = a[a.length - 1];
    if (differ(inner, b[Math.max(b.length - 2, 0)])) cannotMultiply(a, b);
    if (b.length === 1) return a.slice(0, -1);
    if (b.length === 2) return b[1] === inner ? a : a.with(-1, b[1]);
    const batch = broadcast(a.slice(0, -2), b.slice(0, -2)) ?? [];
    return [...batch, ...a.slice(-2, -1), b.at(-1)];
  };

function gemm(site: Site): Dims {
  const a = site.node.int("transA") ? site.exactly(0, 2).toReversed() : site.exactly(0, 2);
  const b = site.node.int("transB") ? site.exactly(1, 2).toReversed() : site.exactly(1, 2);
  if (differ(a[1], b[0])) cannotMultiply(a, b);
  return [a[0], b[1]];
}

function determinant(site: Site): Dims | undefined {
  const shape = site.ranked(0, 2);
  if (shape && differ(shape.at(-1), shape.at(-2))) {
    reject("shape-mismatch", `needs square matrices, not ${shapeText(shape)}`);
  }
  return shape?.slice(0, -2);
}

function einsum(site: Site): Dims | undefined {
  const equation = parseEquation(site.node.string("equation"));
  if (!equation) reject("invalid-argument", `cannot read the equation "${site.node.string("equation")}"`);
  const { operands, result } = equation;
  if (operands.length !== site.inputs.length) {
    reject("invalid-argument", `has ${site.inputs.length} inputs for an equation of ${operands.length}`);
  }
  // A label has one size, which may be broadcast; the ellipsis has any number of them.
  const sizes = new Map<string, Dims | undefined>([[ELLIPSIS, []]]);
  for (const [index, labels] of operands.entries()) {
    const hasEllipsis = labels.includes(ELLIPSIS);
    const shape = hasEllipsis ? site.ranked(index, labels.length - 1) : site.exactly(index, labels.length);
    let axis = 0;
    for (const label of labels) {
      const width = label === ELLIPSIS && shape ? shape.length - labels.length + 1 : 1;
      const part = shape?.slice(axis, axis + width) ?? (label === ELLIPSIS ? undefined : [undefined]);
      sizes.set(label, sizes.has(label) ? broadcast(sizes.get(label), part) : part);
      axis += width;
    }
  }
  const parts = [...result].map((label) => sizes.get(label));
  return parts.includes(undefined) ? undefined : (parts.flat() as Dim[]);
}

export const linearRules = (): ShapeRules => ({
  ...each("MatMul MatMulInteger", matMulWith(1)),
  QLinearMatMul: matMulWith(3),
  Gemm: gemm,
  Einsum: einsum,
  Det: determinant,
});

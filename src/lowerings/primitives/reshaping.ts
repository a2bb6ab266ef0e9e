import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { type Size, sizeOfAxes } from "../functions/sizes.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { axisSizes, constantInput, fixedShapeOf } from "../parameters.ts";
import { KEEP, reshaped } from "../reshape.ts";
import { checkedAxis, range } from "../shapes.ts";

const ascending = (a: number, b: number): number => a - b;

const unitAxes = (shape: readonly number[]): number[] => range(shape.length).filter((axis) => shape[axis] === 1);

/** The axes that a Squeeze removes or an Unsqueeze adds, from the front and in order. */
export function changedAxes(op: Primitives, node: Node): number[] {
  const [data, axes] = [node.input(0), constantInput(op, node, 1) ?? []];
  if (node.is("Squeeze") && axes.length === 0) return unitAxes(fixedShapeOf(op, node, data));
  const added = node.is("Unsqueeze") ? axes.length : 0;
  return axes.map((axis) => (axis >= 0 ? axis : checkedAxis(axis, op.rankOf(data) + added))).sort(ascending);
}

const squeezeAsReshape: Body = (op, node) => {
  const [data, axes] = [node.input(0), changedAxes(op, node)];
  const sizes = axisSizes(op, data).filter((_, axis) => !axes.includes(axis));
  return reshaped(op, data, sizes);
};

const unsqueezeAsReshape: Body = (op, node) => {
  const data = node.input(0);
  const sizes = changedAxes(op, node).reduce<Size[]>((all, axis) => all.toSpliced(axis, 0, 1), axisSizes(op, data));
  return reshaped(op, data, sizes);
};

/** A Reshape can copy the sizes of leading axes, so axes that change at the end need no Shape. */
const unitAxesLast: Body = (op, node) => {
  const [data, axes] = [node.input(0), changedAxes(op, node)];
  const rank = op.rankOf(data) + (node.is("Unsqueeze") ? axes.length : 0);
  const others = range(rank).filter((axis) => !axes.includes(axis));
  const [order, kept] = [[...others, ...axes], others.map((): typeof KEEP => KEEP)];
  if (node.is("Squeeze")) return reshaped(op, op.Transpose(data, order), kept);
  const inverse = range(rank).map((axis) => order.indexOf(axis));
  return op.Transpose(reshaped(op, data, [...kept, ...axes.map(() => 1)]), inverse);
};

const squeezeAsGather: Body = (op, node) =>
  changedAxes(op, node).reduceRight(
    (data, axis) => op.call("Gather", [data, op.scalar(0, "int64")], { axis }),
    node.input(0),
  );

const flattenAsReshape: Body = (op, node) => {
  const [data, axis] = [node.input(0), node.int("axis")];
  return reshaped(op, data, [sizeOfAxes(op, data, 0, axis), sizeOfAxes(op, data, axis)]);
};

/** Axes of size 1 come and go by Squeeze and Unsqueeze, and a Flatten joins the others into one or two. */
const reshapeAsSqueezes: Body = (op, node) => {
  const [before, after] = [node.input(0), node.outputs[0]].map((value) => fixedShapeOf(op, node, value));
  const withoutUnits = (shape: readonly number[]): string => shape.filter((size) => size !== 1).join();
  const matrixAt = (axis: number): number[] => [sizeOf(before.slice(0, axis)), sizeOf(before.slice(axis))];
  let [data, shape] = [node.input(0), before];
  if (withoutUnits(before) !== withoutUnits(after)) {
    const axis =
      range(before.length + 1).find((cut) => withoutUnits(matrixAt(cut)) === withoutUnits(after)) ??
      refuse(
        "target-lacks-operator",
        "this Reshape splits an axis, or joins axes that no Flatten does",
        "use a runtime that has Reshape",
      );
    [data, shape] = [op.call("Flatten", [data], { axis }), matrixAt(axis)];
  }
  if (shape.join() === after.join()) return data;
  if (shape.includes(1)) data = op.Squeeze(data, unitAxes(shape));
  return after.includes(1) ? op.Unsqueeze(data, unitAxes(after)) : data;
};

/** Operators that change a tensor's shape and leave its elements in order, each written in the others. */
export const reshapingLowerings = (): Lowering[] => [
  lowering("Squeeze", "as Reshape", squeezeAsReshape),
  lowering("Unsqueeze", "as Reshape", unsqueezeAsReshape),
  lowering(["Squeeze", "Unsqueeze"], "as Transpose and a Reshape of the last axes", unitAxesLast),
  lowering("Squeeze", "as a Gather of the only entry", squeezeAsGather, { penalty: 1 }),
  lowering("Flatten", "as Reshape", flattenAsReshape),
  lowering("Reshape", "as Flatten, Squeeze and Unsqueeze", reshapeAsSqueezes, {
    remedies: ["target-lacks-operator", "selected-operator", "target-limit", "target-fault"],
  }),
];

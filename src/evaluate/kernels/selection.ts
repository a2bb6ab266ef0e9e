import { integersBetween } from "../../tensor/indices.ts";
import { type Tensor, tensorOf, vectorOf, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable } from "../kernel.ts";
import { resolveAxis } from "../loops/axes.ts";
import { type Element, elementsOf, reshaped, soleNumber } from "../loops/elements.ts";
import { Lanes } from "../loops/lanes.ts";
import { stridesOf } from "../loops/strides.ts";
import { take } from "./gather.ts";

/** Ascending, with NaN after every number. */
function compare(a: Element, b: Element): number {
  return a < b ? -1 : a > b ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

function nonZeroPositions({ data }: Tensor): number[] {
  const positions: number[] = [];
  for (let i = 0; i < data.length; i++) if (data[i] || Number.isNaN(data[i])) positions.push(i);
  return positions;
}

/** The input and its axis; without that attribute, the flattened input. */
function alongAxis({ node, tensor }: Call): [x: Tensor, axis: number] {
  const [x, axis] = [tensor(0), node.get("int", "axis")];
  return axis === undefined ? [reshaped(x, [x.data.length]), 0] : [x, resolveAxis(axis, x.shape.length)];
}

/** The positions of an axis, grouped by equal contents. Groups are in ascending order, and so is each group. */
function equalLayers(x: Tensor, axis: number): number[][] {
  const { tensor, count, length } = new Lanes(x, integersBetween(0, x.shape.length).toSpliced(axis, 1));
  const data = elementsOf(tensor);
  const compareLayers = (a: number, b: number): number => {
    let order = 0;
    for (let i = 0; i < length && order === 0; i++) order = compare(data[a * length + i], data[b * length + i]);
    return order;
  };
  const groups: number[][] = [];
  for (const position of integersBetween(0, count).sort(compareLayers)) {
    const group = groups.at(-1);
    if (group && compareLayers(group[0], position) === 0) group.push(position);
    else groups.push([position]);
  }
  return groups;
}

export const selectionKernels: KernelTable = {
  TopK({ node, tensor }) {
    const x = tensor(0);
    const k = node.opset < 10 ? node.int("k") : soleNumber(tensor(1), "K");
    const lanes = new Lanes(x, [resolveAxis(node.int("axis"), x.shape.length)]);
    if (k < 0 || k > lanes.length) invalid(`TopK cannot take ${k} of ${lanes.length} elements`);
    const direction = node.int("largest", 1) ? -1 : 1;
    const [values, indices] = [x.type, "int64" as const].map((type) => zeros(type, [...lanes.otherShape, k]));
    const data = elementsOf(lanes.tensor);
    for (let lane = 0; lane * k < values.data.length; lane++) {
      const start = lane * lanes.length;
      // The sort is stable, so the lower index wins a tie.
      const order = integersBetween(0, lanes.length).sort(
        (a, b) => direction * compare(data[start + a], data[start + b]),
      );
      for (let i = 0; i < k; i++) {
        elementsOf(values)[lane * k + i] = data[start + order[i]];
        elementsOf(indices)[lane * k + i] = BigInt(order[i]);
      }
    }
    return [lanes.restore(values), lanes.restore(indices)];
  },

  NonZero({ tensor }) {
    const { shape } = tensor(0);
    const positions = nonZeroPositions(tensor(0));
    const coordinates = stridesOf(shape).flatMap((stride, axis) =>
      positions.map((position) => Math.floor(position / stride) % shape[axis]),
    );
    return tensorOf("int64", [shape.length, positions.length], coordinates);
  },

  Compress(call) {
    const [x, axis] = alongAxis(call);
    const positions = nonZeroPositions(call.tensor(1));
    if (positions.some((position) => position >= x.shape[axis])) invalid("the condition is longer than the axis");
    return take(x, axis, positions);
  },

  Unique(call) {
    const [x, axis] = alongAxis(call);
    const groups = equalLayers(x, axis);
    if (!call.node.int("sorted")) groups.sort((a, b) => a[0] - b[0]);
    const inverse = new Int32Array(x.shape[axis]);
    groups.forEach((group, i) => {
      for (const position of group) inverse[position] = i;
    });
    const [firsts, counts] = [groups.map(([first]) => first), groups.map(({ length }) => length)];
    return [take(x, axis, firsts), ...[firsts, inverse, counts].map((list) => vectorOf("int64", list))];
  },
};

import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { fixedKernel, type Window, windowsOf, withSamePadding } from "../../operators/window.ts";
import { tensorOf } from "../../tensor/tensor.ts";
import { combined, positions, sizeAt } from "../functions/sizes.ts";
import { fixedSize, range, repeated } from "../shapes.ts";
import { unknownSize } from "../versions/adapter.ts";

// What the lowerings of pools and convolutions share. A tap is one element of a kernel.

/** Up to this many taps along an axis are Slices, which run faster than one Gather. */
const MOST_SLICED_TAPS = 16;

/** Where no Gather can take their place, up to this many are. */
const LONGEST_SLICED_KERNEL = 2 ** 13;

/** The kernel's sizes, or a refusal. */
export function kernelShapeOf(op: Primitives, node: Node): readonly number[] {
  const kernel = fixedKernel(node, op.facts) ?? unknownSize(`the kernel of ${node.opType}`);
  if (kernel.length === 0 || kernel.some((size) => size < 1)) refuse("attribute-range", "the kernel is empty");
  return kernel;
}

/** The node's windows, with the padding of `auto_pad` written out. */
export const explicitWindows = (op: Primitives, node: Node): Window[] =>
  windowsOf(node, kernelShapeOf(op, node)).map(
    (window, i) =>
      withSamePadding(node, window, fixedSize(op.facts, node.input(0), i + 2)) ??
      unknownSize(`${node.opType} with auto_pad and strides`),
  );

export const padsOf = (windows: readonly Pick<Window, "before" | "after">[]): number[] => [
  ...windows.map(({ before }) => before),
  ...windows.map(({ after }) => after),
];

export const isPadded = (windows: readonly Window[]): boolean => padsOf(windows).some((pad) => pad !== 0);

export const tapCount = ({ span, dilation }: Window): number => (span - 1) / dilation + 1;

/** The attributes of a Conv with these windows. */
export const windowSettings = (windows: readonly Window[]): Record<string, number[]> => ({
  dilations: windows.map(({ dilation }) => dilation),
  kernel_shape: windows.map(tapCount),
  pads: padsOf(windows),
  strides: windows.map(({ stride }) => stride),
});

/** The data with the padding of its windows, which belong to the axes from `first` on. */
export function paddedWindows(op: Primitives, data: Value, windows: readonly Window[], fill = 0, first = 2): Value {
  if (!isPadded(windows)) return data;
  const following = op.rankOf(data) - first - windows.length;
  const side = (key: "before" | "after"): number[] => [
    ...repeated(0, first),
    ...windows.map((window) => window[key]),
    ...repeated(0, following),
  ];
  const pads = [...side("before"), ...side("after")];
  if (fill === 0) return op.withInts("Pad", data, { pads })[0];
  return op.call("Pad", [data, op.ints(pads), op.scalarLike(fill, data)]);
}

/** For each tap, what it reads in every window along one axis of padded data. */
export function tapSlices(op: Primitives, data: Value, window: Window, axis: number): Value[] {
  const { span, stride, dilation } = window;
  if (span === 1 && stride === 1) return [data];
  if (tapCount(window) > LONGEST_SLICED_KERNEL)
    refuse("conversion-limit", `the kernel has more than ${LONGEST_SLICED_KERNEL} taps along an axis`);
  return range(tapCount(window)).map((tap) => {
    const bounds = [tap * dilation, tap * dilation + 1 - span || Infinity, axis, ...(stride > 1 ? [stride] : [])];
    return op.call("Slice", [data, ...bounds.map((bound) => op.ints([bound]))]);
  });
}

/** The places of whole windows along an axis, as a matrix with a row for each tap. */
export function tapPlaces(op: Primitives, data: Value, window: Window, axis: number): Value {
  const { span, stride, dilation } = window;
  const count = combined(op, combined(op, sizeAt(op, data, axis), "Add", stride - span), "Div", stride);
  const offsets = range(tapCount(window)).map((tap) => tap * dilation);
  const starts = op.Mul(positions(op, count), op.scalar(stride, "int64"));
  return op.Add(op.constant(tensorOf("int64", [offsets.length, 1], offsets)), starts);
}

/** The sum or the largest of every window along one axis of padded data. */
export function reducedAlong(op: Primitives, opType: "Add" | "Max", data: Value, window: Window, axis: number): Value {
  if (tapCount(window) <= MOST_SLICED_TAPS)
    return tapSlices(op, data, window, axis).reduce((a, b) => op.call(opType, [a, b]));
  const taps = op.call("Gather", [data, tapPlaces(op, data, window, axis)], { axis });
  return op.reduce(opType === "Add" ? "ReduceSum" : "ReduceMax", taps, [axis], false);
}

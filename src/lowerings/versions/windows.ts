import { refuse } from "../../diagnostics/error.ts";
import type { Settings } from "../../graph/builder.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { asTensorType } from "../../tensor/value-type.ts";
import { joined, sizesOf } from "../functions/sizes.ts";
import { fixedSize, repeated } from "../shapes.ts";
import { type Adapter, type Crossing, removed, restate, tooNew, unknownSize } from "./adapter.ts";

/** A pooling window along one spatial axis. */
interface Window {
  readonly size: number | undefined;
  /** With the gaps of a dilation. */
  readonly span: number;
  readonly stride: number;
  readonly before: number;
  readonly after: number;
}

function windowsOf(node: Node, facts: Facts): Window[] {
  const kernel = node.require("ints", "kernel_shape");
  const [strides, dilations, pads] = ["strides", "dilations", "pads"].map((name) => node.ints(name));
  return kernel.map((length, i) => ({
    size: fixedSize(facts, node.input(0), i + 2),
    span: (length - 1) * (dilations?.[i] ?? 1) + 1,
    stride: strides?.[i] ?? 1,
    before: pads?.[i] ?? 0,
    after: pads?.[i + kernel.length] ?? 0,
  }));
}

/** With `auto_pad`, the output size does not depend on `ceil_mode`. */
const roundsUp = (node: Node): boolean => node.int("ceil_mode", 0) !== 0 && node.string("auto_pad") === "NOTSET";

/** The number of windows when rounding up, with one that would start in the end padding. */
const countRoundedUp = ({ span, stride, before, after }: Window, size: number): number =>
  Math.ceil((size + before + after - span) / stride) + 1;

function mayStartInPadding(window: Window): boolean {
  const { size, span, stride, before, after } = window;
  return size === undefined ? after + stride > span : (countRoundedUp(window, size) - 1) * stride >= size + before;
}

/** The end padding with which rounding down gives the windows of rounding up, less one that starts in the padding. */
function afterRoundedDown(op: Primitives, node: Node, window: Window): number {
  const { size, span, stride, before, after } = window;
  if (!roundsUp(node)) return after;
  if (size === undefined) return mayStartInPadding(window) ? span - 1 : after + stride - 1;
  const count = countRoundedUp(window, size) - Number(mayStartInPadding(window));
  const needed = (count - 1) * stride + span - size - before;
  if (after - needed >= stride) tooNew(op, `${node.opType} with more end padding than its kernel`);
  return Math.max(after, needed);
}

const paddingOf = (windows: readonly Window[], afters: readonly number[]): number[] => [
  ...windows.map(({ before }) => before),
  ...afters,
];

function padded(op: Primitives, data: Value, windows: readonly Window[], mode?: string): Value {
  if (windows.every(({ before, after }) => before + after === 0)) return data;
  const pads = [0, 0, ...windows.map(({ before }) => before), 0, 0, ...windows.map(({ after }) => after)];
  return op.withInts("Pad", data, { pads }, { mode })[0];
}

/** The pool without `ceil_mode`. The padding that this adds must stay out of an average's divisor. */
function roundedDown(op: Primitives, node: Node): Ports {
  const windows = windowsOf(node, op.facts);
  const afters = windows.map((window) => afterRoundedDown(op, node, window));
  const plain: Settings = { ceil_mode: undefined, pads: paddingOf(windows, afters) };
  const added = afters.map((after, i) => after - windows[i].after);
  if (node.int("count_include_pad", 0) === 0 || added.every((count) => count === 0))
    return restate(op, node, node.inputs, plain);
  if (node.opset < 19) {
    refuse(
      "ambiguous-meaning",
      "before opset 19, runtimes disagree on whether count_include_pad counts the overhang of ceil_mode",
      "export at opset 19 or later, or declare fixed sizes if no window overhangs",
    );
  }
  const pads = [...repeated(0, windows.length), ...added];
  return restate(op, node, [padded(op, node.input(0), windows)], { ...plain, pads, count_include_pad: 0 });
}

const isDilated = (node: Node): boolean => node.ints("dilations")?.some((dilation) => dilation !== 1) ?? false;

/** A depthwise convolution with equal weights over the windows of a pool. */
function windowSums(op: Primitives, node: Node, data: Value, channels: number, weight: number, pads: number[]): Value {
  const shape = [channels, 1, ...node.require("ints", "kernel_shape")];
  const weights = op.filled(shape, weight, op.elementOf(data));
  const [strides, dilations, kernel_shape] = ["strides", "dilations", "kernel_shape"].map((name) => node.ints(name));
  return op.call("Conv", [data, weights], { dilations, group: channels, kernel_shape, pads, strides });
}

/** The explicit padding of a dilated pool, for rounding down. */
function dilatedWindows(op: Primitives, node: Node): { windows: Window[]; afters: number[]; channels: number } {
  const feature = `${node.opType} with dilations`;
  const mode = node.string("auto_pad");
  const windows = windowsOf(node, op.facts).map((window) => {
    if (!mode.startsWith("SAME")) return window;
    const { span, stride } = window;
    const size = window.size ?? (stride === 1 ? 1 : unknownSize(op, feature));
    const total = Math.max(0, (Math.ceil(size / stride) - 1) * stride + span - size);
    const before = mode === "SAME_UPPER" ? Math.floor(total / 2) : Math.ceil(total / 2);
    return { ...window, before, after: total - before };
  });
  const afters = windows.map((window) => afterRoundedDown(op, node, window));
  return { windows, afters, channels: fixedSize(op.facts, node.input(0), 1) ?? unknownSize(op, feature) };
}

/** Whether a last window may reach past the padding, in a pool that counts padding. */
const countsOverhang = (node: Node, facts: Facts): boolean =>
  roundsUp(node) &&
  node.int("count_include_pad", 0) !== 0 &&
  windowsOf(node, facts).some(
    ({ size, span, stride, before, after }) =>
      stride > 1 && (size === undefined || (size + before + after - span) % stride !== 0),
  );

/** `dilations` is new. Before this version, ONNX Runtime 1.26 counts the overhang of `ceil_mode` as padding. */
const averageWindows: Adapter = {
  operators: ["AveragePool"],
  boundary: 19,
  up: { applies: countsOverhang, body: roundedDown },
  down: {
    applies: (node, facts) => isDilated(node) || countsOverhang(node, facts),
    body(op, node) {
      if (!isDilated(node)) return roundedDown(op, node);
      const data = node.input(0);
      const { windows, afters, channels } = dilatedWindows(op, node);
      const pads = paddingOf(windows, afters);
      // A power of two keeps the sums from overflowing and rounds nothing.
      const weight = 2 ** -Math.ceil(Math.log2(sizeOf(node.require("ints", "kernel_shape"))));
      const ones = op.filled(joined(op, [1, 1, ...sizesOf(op, data, 2)]), 1, op.elementOf(data));
      const counts =
        node.int("count_include_pad") === 0
          ? windowSums(op, node, ones, 1, weight, pads)
          : windowSums(op, node, padded(op, ones, windows, "edge"), 1, weight, [
              ...repeated(0, windows.length),
              ...afters.map((after, i) => after - windows[i].after),
            ]);
      return op.Div(windowSums(op, node, data, channels, weight, pads), counts);
    },
  },
};

const normWindows: Adapter = {
  operators: ["LpPool"],
  boundary: 18,
  down: {
    applies: (node) => isDilated(node) || roundsUp(node),
    body(op, node) {
      if (!isDilated(node)) return roundedDown(op, node);
      const [data, p] = [node.input(0), node.int("p")];
      const { windows, afters, channels } = dilatedWindows(op, node);
      const wide = op.cast(data, op.elementOf(data) === "float64" ? "float64" : "float32");
      const powers = op.call("Pow", [op.call("Abs", [wide]), op.scalarLike(p, wide)]);
      const sums = windowSums(op, node, powers, channels, 1, paddingOf(windows, afters));
      return op.castLike(op.call("Pow", [sums, op.scalarLike(1 / p, wide)]), data);
    },
  },
};

/** `ceil_mode` is new, and so are the dilations of MaxPool. */
const ceilMode: Adapter = {
  operators: ["AveragePool", "MaxPool"],
  boundary: 10,
  down: {
    applies: (node) => isDilated(node) || roundsUp(node),
    body: (op, node) => (isDilated(node) ? tooNew(op, "MaxPool with dilations") : roundedDown(op, node)),
  },
};

const hasDoubtfulWindow = (node: Node, facts: Facts): boolean =>
  roundsUp(node) && windowsOf(node, facts).some(mayStartInPadding);

/** A window that starts in the end padding is dropped. Before, runtimes dropped it and shape inference did not. */
const lastWindow: Adapter = {
  operators: ["AveragePool", "MaxPool"],
  boundary: 22,
  up: {
    applies(node, facts) {
      const declared = asTensorType(node.outputs[0]?.declared)?.shape;
      const isCounted = (window: Window, i: number): boolean =>
        window.size !== undefined &&
        mayStartInPadding(window) &&
        declared?.[i + 2] === countRoundedUp(window, window.size);
      return roundsUp(node) && windowsOf(node, facts).some(isCounted);
    },
    body: (op, node) => removed(op, `the window of ${node.opType} that starts in the end padding`),
  },
  down: { applies: hasDoubtfulWindow, body: roundedDown },
};

/** For each spatial axis, how much a ConvTranspose crops to reach the size that it is asked for. */
function croppedTotals(node: Node, facts: Facts): (number | undefined)[] | undefined {
  const wanted = node.ints("output_shape");
  if (!wanted && !node.string("auto_pad").startsWith("SAME")) return [];
  const kernel = node.ints("kernel_shape") ?? facts.shape(node.input(1))?.slice(2);
  const [strides, dilations, extra] = ["strides", "dilations", "output_padding"].map((name) => node.ints(name));
  return kernel?.map((length, i) => {
    const [stride, size] = [strides?.[i] ?? 1, wanted ? fixedSize(facts, node.input(0), i + 2) : 1];
    if (typeof length !== "number" || size === undefined) return undefined;
    const full = stride * (size - 1) + (extra?.[i] ?? 0) + (length - 1) * (dilations?.[i] ?? 1) + 1;
    return full - (wanted?.at(i - kernel.length) ?? size * stride);
  });
}

/** Runtimes put the odd unit where opset 11 says at every opset, so written-out pads keep what the model does. */
const explicitCrop: Crossing = {
  applies(node, facts) {
    const totals = croppedTotals(node, facts) ?? [];
    return (
      totals.every((total) => total !== undefined && total >= 0) && totals.some((total) => Number(total) % 2 === 1)
    );
  },
  body(op, node) {
    const totals = (croppedTotals(node, op.facts) ?? []).map(Number);
    const half = node.string("auto_pad") === "SAME_UPPER" ? Math.floor : Math.ceil;
    const pads = [...totals.map((total) => half(total / 2)), ...totals.map((total) => total - half(total / 2))];
    return restate(op, node, node.inputs, { auto_pad: undefined, output_shape: undefined, pads });
  },
};

/** The documented side for an odd unit of padding is swapped. */
const transposedPadding: Adapter = { operators: ["ConvTranspose"], boundary: 11, up: explicitCrop, down: explicitCrop };

export const windowAdapters = (): Adapter[] => [ceilMode, averageWindows, normWindows, lastWindow, transposedPadding];

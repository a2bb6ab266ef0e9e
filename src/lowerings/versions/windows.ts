import { refuse } from "../../diagnostics/error.ts";
import type { Settings } from "../../graph/builder.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import {
  countRoundedUp,
  coveredSize,
  fixedKernel,
  isDilated,
  mayStartInPadding,
  padsToSame,
  roundsUp,
  splitPadding,
  travelOf,
  type Window,
  windowsOf,
} from "../../operators/window.ts";
import { asTensorType } from "../../tensor/value-type.ts";
import { paddedWindows, padsOf } from "../primitives/sliding.ts";
import { fixedSize, repeated } from "../shapes.ts";
import { type Adapter, type Crossing, removed, restate, tooNew } from "./adapter.ts";

interface SizedWindow extends Window {
  readonly size: number | undefined;
}

const sizedWindows = (node: Node, facts: Facts): SizedWindow[] =>
  windowsOf(node).map((window, i) => ({ ...window, size: fixedSize(facts, node.input(0), i + 2) }));

/** The end padding with which rounding down gives the windows of rounding up, less one that starts in the padding. */
export function afterRoundedDown(op: Primitives, node: Node, window: SizedWindow): number {
  const { size, span, stride, before, after } = window;
  if (!roundsUp(node)) return after;
  if (size === undefined) return mayStartInPadding(window, size) ? span - 1 : after + stride - 1;
  const count = countRoundedUp(window, size) - Number(mayStartInPadding(window, size));
  const needed = (count - 1) * stride + span - size - before;
  if (after - needed >= stride) tooNew(op, `${node.opType} with more end padding than its kernel`);
  return Math.max(after, needed);
}

/** The pool without `ceil_mode`. The padding that this adds must stay out of an average's divisor. */
export function roundedDown(op: Primitives, node: Node): Ports {
  const windows = sizedWindows(node, op.facts);
  const afters = windows.map((window) => afterRoundedDown(op, node, window));
  const plain: Settings = { ceil_mode: undefined, pads: [...windows.map(({ before }) => before), ...afters] };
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
  return restate(op, node, [paddedWindows(op, node.input(0), windows)], { ...plain, pads, count_include_pad: 0 });
}

/** A dilated pool has no form of its own below the boundary, and is left to the other lowerings. */
const undilated = (op: Primitives, node: Node): Ports =>
  isDilated(node) ? tooNew(op, `${node.opType} with dilations`) : roundedDown(op, node);

/** Whether a last window may reach past the padding, in a pool that counts padding. */
const countsOverhang = (node: Node, facts: Facts): boolean =>
  roundsUp(node) &&
  node.int("count_include_pad", 0) !== 0 &&
  sizedWindows(node, facts).some(
    (window) =>
      window.stride > 1 && (window.size === undefined || Number(travelOf(window, window.size)) % window.stride !== 0),
  );

/** `dilations` is new. Before this version, ONNX Runtime 1.26 counts the overhang of `ceil_mode` as padding. */
const averageWindows: Adapter = {
  operators: ["AveragePool"],
  boundary: 19,
  up: { applies: countsOverhang, body: roundedDown },
  down: {
    applies: (node, facts) => isDilated(node) || countsOverhang(node, facts),
    body: undilated,
  },
};

const withPlainWindows: Crossing = { applies: (node) => isDilated(node) || roundsUp(node), body: undilated };

const normWindows: Adapter = {
  operators: ["LpPool"],
  boundary: 18,
  down: withPlainWindows,
};

/** `ceil_mode` is new, and so are the dilations of MaxPool. */
const ceilMode: Adapter = {
  operators: ["AveragePool", "MaxPool"],
  boundary: 10,
  down: withPlainWindows,
};

const hasDoubtfulWindow = (node: Node, facts: Facts): boolean =>
  roundsUp(node) && sizedWindows(node, facts).some((window) => mayStartInPadding(window, window.size));

/** A window that starts in the end padding is dropped. Before, runtimes dropped it and shape inference did not. */
const lastWindow: Adapter = {
  operators: ["AveragePool", "MaxPool"],
  boundary: 22,
  up: {
    applies(node, facts) {
      const declared = asTensorType(node.outputs[0]?.declared)?.shape;
      const isCounted = (window: SizedWindow, i: number): boolean =>
        window.size !== undefined &&
        mayStartInPadding(window, window.size) &&
        declared?.[i + 2] === countRoundedUp(window, window.size);
      return roundsUp(node) && sizedWindows(node, facts).some(isCounted);
    },
    body: (op, node) => removed(op, `the window of ${node.opType} that starts in the end padding`),
  },
  down: { applies: hasDoubtfulWindow, body: roundedDown },
};

/** For each spatial axis, how much a ConvTranspose crops to reach the size that it is asked for. */
export function croppedTotals(node: Node, facts: Facts): (number | undefined)[] | undefined {
  const wanted = node.ints("output_shape");
  if (!wanted && !padsToSame(node)) return [];
  const kernel = fixedKernel(node, facts);
  if (!kernel) return undefined;
  return windowsOf(node, kernel).map((window, i) => {
    const size = wanted ? fixedSize(facts, node.input(0), i + 2) : 1;
    if (size === undefined) return undefined;
    const full =
      Number(coveredSize({ ...window, before: 0, after: 0 }, size)) + (node.ints("output_padding")?.[i] ?? 0);
    return full - (wanted?.at(i - kernel.length) ?? size * window.stride);
  });
}

/** Runtimes put the odd unit where opset 11 says at every opset, so written-out pads keep what the model does. */
export const explicitCrop: Crossing = {
  applies(node, facts) {
    const totals = croppedTotals(node, facts) ?? [];
    return (
      totals.every((total) => total !== undefined && total >= 0) && totals.some((total) => Number(total) % 2 === 1)
    );
  },
  body(op, node) {
    const crops = (croppedTotals(node, op.facts) ?? []).map((total) => splitPadding(node, Number(total)));
    return restate(op, node, node.inputs, { auto_pad: undefined, output_shape: undefined, pads: padsOf(crops) });
  },
};

/** The documented side for an odd unit of padding is swapped. */
const transposedPadding: Adapter = { operators: ["ConvTranspose"], boundary: 11, up: explicitCrop, down: explicitCrop };

export const windowAdapters = (): Adapter[] => [ceilMode, averageWindows, normWindows, lastWindow, transposedPadding];

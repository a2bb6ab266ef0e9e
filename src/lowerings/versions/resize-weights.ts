import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import { clamp } from "../../tensor/indices.ts";
import { range } from "../shapes.ts";

// Where a Resize or Upsample of any version samples one axis, and with which weights. This is written from the
// standard's formulas and shares nothing with the Resize kernel, which verifies what is built from it.

/** One axis of a Resize, with fixed sizes. */
export interface AxisResize {
  readonly before: number;
  readonly after: number;
  /** The node's scale, or `after / before` if it gives sizes. */
  readonly scale: number;
  /** For `tf_crop_and_resize`: where the region starts and ends, as fractions of the axis. */
  readonly region?: readonly [start: number, end: number];
}

/** An input element that an output element reads. */
export interface Tap {
  readonly index: number;
  readonly weight: number;
}

/** Runtimes multiply in float32, so a scale of 0.7 turns 10 elements into 7. */
export const axisByScale = (before: number, scale: number): AxisResize => ({
  before,
  after: Math.floor(Math.fround(before * scale)),
  scale,
});

export const axisToSize = (before: number, after: number): AxisResize => ({ before, after, scale: after / before });

/** Before opset 11 there is no attribute for it. */
export const coordinatesOf = (node: Node): string => node.string("coordinate_transformation_mode", "asymmetric");

function positionOf(node: Node, { before, after, scale, region = [0, 1] }: AxisResize, index: number): number {
  // The nearest neighbour is chosen in float32, which decides the ties.
  const rounded = node.string("mode") === "nearest" ? Math.fround : Number;
  const unscaled = (place: number): number => rounded(place / rounded(scale));
  const centre = unscaled(index + 0.5);
  switch (coordinatesOf(node)) {
    case "asymmetric":
      return unscaled(index);
    case "half_pixel":
      return centre - 0.5;
    case "pytorch_half_pixel":
      return after > 1 ? centre - 0.5 : 0;
    case "tf_half_pixel_for_nn":
      return centre;
    case "half_pixel_symmetric": {
      const covered = rounded(after / rounded(before * scale));
      return rounded(rounded((before * (1 - covered)) / 2) + centre) - 0.5;
    }
    case "align_corners":
      return after > 1 ? rounded((index * (before - 1)) / (after - 1)) : 0;
    case "tf_crop_and_resize": {
      const progress = after > 1 ? index / (after - 1) : 0.5;
      return rounded((before - 1) * (region[0] + progress * (region[1] - region[0])));
    }
    default:
      return refuse("attribute-range", `Resize has no coordinates named ${coordinatesOf(node)}`);
  }
}

/** For each output element, the position in the input that it samples. */
const samplingPositions = (node: Node, axis: AxisResize): number[] =>
  range(axis.after).map((index) => positionOf(node, axis, index));

function nearestIndex(node: Node, { scale }: AxisResize, position: number): number {
  const [below, above] = [Math.floor(position), Math.ceil(position)];
  // Before opset 11, runtimes round down when they enlarge and up when they shrink.
  const rounding = node.string("nearest_mode", scale < 1 ? "ceil" : "floor");
  if (rounding === "floor" || rounding === "ceil") return rounding === "floor" ? below : above;
  if (position - below !== 0.5) return position - below < 0.5 ? below : above;
  return rounding === "round_prefer_ceil" ? above : below;
}

/** How far from a tie the rounding errors of float32 can move a position. */
const TIE_MARGIN = 1e-5;

/** Whether rounding errors choose a nearest neighbour. Runtimes compute the symmetric offset in different ways. */
export function hasUncertainTie(node: Node, axis: AxisResize): boolean {
  if (node.string("mode") !== "nearest" || coordinatesOf(node) !== "half_pixel_symmetric") return false;
  return samplingPositions(node, axis).some((position) => {
    const [below, above] = [-TIE_MARGIN, TIE_MARGIN].map((shift) => nearestIndex(node, axis, position + shift));
    return below !== above && !Number.isInteger(2 * position);
  });
}

/** The cubic convolution kernel of Keys, for a distance below 2. */
const cubicWeight = (a: number, distance: number): number =>
  distance <= 1 ? (distance - 1) * ((a + 2) * distance ** 2 - distance - 1) : a * (distance - 1) * (distance - 2) ** 2;

function filteredTaps(node: Node, { before, scale }: AxisResize, position: number): Tap[] {
  const isCubic = node.string("mode") === "cubic";
  const radius = isCubic ? 2 : 1;
  const stretch = node.int("antialias", 0) !== 0 && scale < 1 ? 1 / scale : 1;
  const weights = new Map<number, number>();
  let total = 0;
  for (let place = Math.ceil(position - radius * stretch); place < position + radius * stretch; place++) {
    // A place outside the input reads the edge, unless it is excluded.
    const index = clamp(place, 0, before - 1);
    if (index !== place && node.int("exclude_outside", 0) !== 0) continue;
    const distance = Math.min(radius, Math.abs(place - position) / stretch);
    const weight = isCubic ? cubicWeight(node.float("cubic_coeff_a"), distance) : 1 - distance;
    weights.set(index, (weights.get(index) ?? 0) + weight);
    total += weight;
  }
  return Array.from(weights, ([index, weight]) => ({ index, weight: weight / total })).filter(
    ({ weight }) => weight !== 0,
  );
}

/**
 * For each output element, the input elements that it reads. Their weights add up to 1, and none is 0. An element
 * that `tf_crop_and_resize` places outside the input has no taps: it takes the `extrapolation_value`.
 */
export function resizeTaps(node: Node, axis: AxisResize): Tap[][] {
  const last = axis.before - 1;
  return samplingPositions(node, axis).map((position) => {
    if (coordinatesOf(node) === "tf_crop_and_resize" && (position < 0 || Math.fround(position) > last)) return [];
    if (node.string("mode") !== "nearest") return filteredTaps(node, axis, position);
    return [{ index: clamp(nearestIndex(node, axis, position), 0, last), weight: 1 }];
  });
}

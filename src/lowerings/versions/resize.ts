import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { checkedAxis, constantNumbers, fixedSize, range, repeated, spread } from "../shapes.ts";
import { type Adapter, dynamic, removed, restate, tooNew, unknownSize } from "./adapter.ts";

const COORDINATES = "coordinate_transformation_mode";

const floats = (op: Primitives, values: readonly number[]): Value => op.vector(values, "float32");

/** An input of Resize, unless it is omitted or an empty placeholder. */
export function given(node: Node, index: number, facts: Facts): Value | undefined {
  const input = node.inputs[index];
  return input && facts.shape(input)?.[0] !== 0 ? input : undefined;
}

/** Output over input size for each resized axis, if that is the same in every run. */
export function knownScales(node: Node, facts: Facts): number[] | undefined {
  const sizes = given(node, 3, facts);
  if (!sizes) return constantNumbers(facts, node.inputs[2]);
  const [axes, shape] = [node.ints("axes"), facts.shape(node.input(0))];
  const scales = facts.dims(sizes)?.map((size, i) => {
    const before = shape?.at(axes?.[i] ?? i);
    if (typeof size === "number" && typeof before === "number") return size / before;
    return size !== undefined && size === before ? 1 : Number.NaN;
  });
  return scales?.every(Number.isFinite) ? scales : undefined;
}

/** Whether a float32 scale gives exactly that many elements, however a runtime rounds the product. */
const yields = (scale: number, before: number, after: number): boolean =>
  [Math.fround(scale) * before, Math.fround(Math.fround(scale) * before)].every((size) => Math.floor(size) === after);

/** `scales` becomes an input. */
const upsampleScales: Adapter = {
  operators: ["Upsample"],
  boundary: 9,
  up: { body: (op, node) => restate(op, node, [node.input(0), floats(op, node.require("floats", "scales"))]) },
  down: {
    body(op, node) {
      const scales = constantNumbers(op.facts, node.input(1)) ?? dynamic(op, node, "scales");
      return restate(op, node, [node.input(0)], { scales });
    },
  },
};

/** Resize replaces Upsample, and can also shrink. */
const upsampleRenamed: Adapter = {
  operators: ["Upsample", "Resize"],
  boundary: 10,
  up: { body: (op, node) => op.call("Resize", node.inputs, { mode: node.string("mode") }) },
  down: {
    body(op, node) {
      const scales = constantNumbers(op.facts, node.input(1)) ?? dynamic(op, node, "scales");
      if (scales.some((scale) => scale < 1)) tooNew(op, "Resize that shrinks");
      return op.call("Upsample", node.inputs, { mode: node.string("mode") });
    },
  },
};

/** Whether a whole scale only repeats each element that many times. */
export function repeatsElements(node: Node): boolean {
  const [coordinates, rounding] = [node.string(COORDINATES), node.string("nearest_mode")];
  if (node.string("mode") !== "nearest") return false;
  if (coordinates === "asymmetric") return rounding === "floor";
  return (coordinates === "half_pixel" || coordinates === "pytorch_half_pixel") && rounding.startsWith("round");
}

/** Whether Resize-10 reads the same elements. Its nearest mode rounds down when enlarging and up when shrinking. */
function samplesLikeOpset10(node: Node, scales: readonly number[] | undefined): boolean {
  const [mode, coordinates, rounding] = [node.string("mode"), node.string(COORDINATES), node.string("nearest_mode")];
  if (mode !== "nearest") return mode === "linear" && coordinates === "asymmetric";
  if (!scales) return false;
  if (coordinates !== "asymmetric") return repeatsElements(node) && scales.every(Number.isInteger);
  return scales.every((scale) => Number.isInteger(1 / scale) || rounding === (scale > 1 ? "floor" : "ceil"));
}

/** `roi`, `sizes` and the choice of coordinates are new, and the default coordinates are other ones. */
const resizeCoordinates: Adapter = {
  operators: ["Resize"],
  boundary: 11,
  up: {
    body(op, node) {
      const [data, scales, mode] = [node.input(0), node.input(1), node.string("mode")];
      const resize = (input: Value, by: Value, nearest_mode?: string): Value =>
        op.call("Resize", [input, floats(op, []), by], { mode, [COORDINATES]: "asymmetric", nearest_mode });
      if (mode !== "nearest") return resize(data, scales);
      const known = constantNumbers(op.facts, scales);
      if (known?.every((scale) => scale >= 1)) return resize(data, scales, "floor");
      if (known?.every((scale) => scale <= 1)) return resize(data, scales, "ceil");
      const part = (opType: string, pick: (a: number, b: number) => number): Value =>
        known
          ? floats(
              op,
              known.map((scale) => pick(scale, 1)),
            )
          : op.call(opType, [scales, op.scalar(1, "float32")]);
      return resize(resize(data, part("Min", Math.min), "ceil"), part("Max", Math.max), "floor");
    },
  },
  down: {
    body(op, node) {
      const [data, scales] = [node.input(0), knownScales(node, op.facts)];
      if (!samplesLikeOpset10(node, scales))
        return tooNew(op, `this ${node.string("mode")} Resize with ${node.string(COORDINATES)} coordinates`);
      if (!given(node, 3, op.facts)) return restate(op, node, [data, node.input(2)]);
      const isExact = scales?.every((scale, axis) => {
        const size = fixedSize(op.facts, data, axis) ?? 1;
        return yields(scale, size, Math.round(scale * size));
      });
      return scales && isExact ? restate(op, node, [data, floats(op, scales)]) : tooNew(op, "Resize to sizes");
    },
  },
};

/** `roi` and `scales` become optional, and may no longer be empty beside `sizes`. */
const resizePlaceholders: Adapter = {
  operators: ["Resize"],
  boundary: 13,
  up: {
    body(op, node) {
      const coordinates = node.string(COORDINATES);
      if (coordinates === "tf_half_pixel_for_nn") removed(op, `Resize with ${coordinates} coordinates`);
      const roi = coordinates === "tf_crop_and_resize" ? node.inputs[1] : undefined;
      const sizes = given(node, 3, op.facts);
      return restate(op, node, [node.input(0), roi, sizes ? undefined : node.input(2), sizes]);
    },
  },
  down: {
    applies: (node) => !node.inputs[1] || !node.inputs[2],
    body(op, node) {
      const [data, roi, scales, sizes] = node.inputs;
      const empty = floats(op, []);
      return restate(op, node, [data, roi ?? empty, scales ?? empty, sizes]);
    },
  },
};

/** The one scale that a `keep_aspect_ratio_policy` picks, for all axes. Sizes round to nearest, but scales down. */
function policyScales(op: Primitives, node: Node, axes: readonly number[], rank: number): Value {
  const policy = node.string("keep_aspect_ratio_policy");
  const ratios = knownScales(node, op.facts) ?? unknownSize(`Resize with the policy ${policy}`);
  const scale = ratios.reduce((a, b) => (policy === "not_larger" ? Math.min(a, b) : Math.max(a, b)));
  for (const axis of axes) {
    const size = fixedSize(op.facts, node.input(0), axis) ?? unknownSize(`Resize with the policy ${policy}`);
    if (!yields(scale, size, Math.round(scale * size))) tooNew(op, `Resize whose policy ${policy} rounds a size up`);
  }
  return floats(
    op,
    range(rank).map((axis) => (axes.includes(axis) ? scale : 1)),
  );
}

/** The filter is only widened along an axis that shrinks. */
function antialiases(node: Node, facts: Facts): boolean {
  const mode = node.string("mode");
  if (node.int("antialias") === 0 || mode === "nearest") return false;
  return mode !== "linear" || !knownScales(node, facts)?.every((scale) => scale >= 1);
}

const keepsAspect = (node: Node, facts: Facts): boolean =>
  node.string("keep_aspect_ratio_policy") !== "stretch" && given(node, 3, facts) !== undefined;

/** `antialias`, `axes` and `keep_aspect_ratio_policy` are new. */
const resizeAxes: Adapter = {
  operators: ["Resize"],
  boundary: 18,
  down: {
    applies: (node, facts) => node.ints("axes") !== undefined || antialiases(node, facts) || keepsAspect(node, facts),
    body(op, node) {
      if (antialiases(node, op.facts)) return tooNew(op, "Resize with antialias");
      const data = node.input(0);
      const rank = op.rankOf(data);
      const axes = node.ints("axes")?.map((axis) => checkedAxis(axis, rank)) ?? range(rank);
      const [roi, scales, sizes] = [1, 2, 3].map((index) => given(node, index, op.facts));
      const whole = roi && op.vector([...repeated(0, rank), ...repeated(1, rank)], op.elementOf(roi));
      const region = roi && whole && spread(op, roi, [...axes, ...axes.map((axis) => axis + rank)], 2 * rank, whole);
      if (keepsAspect(node, op.facts)) return restate(op, node, [data, region, policyScales(op, node, axes, rank)]);
      if (sizes) return restate(op, node, [data, region, undefined, spread(op, sizes, axes, rank, op.Shape(data))]);
      return restate(op, node, [data, region, scales && spread(op, scales, axes, rank, 1)]);
    },
  },
};

/** `half_pixel_symmetric` is `half_pixel` wherever the scaled size is a whole number. */
const resizeSymmetric: Adapter = {
  operators: ["Resize"],
  boundary: 19,
  down: {
    applies: (node) => node.string(COORDINATES) === "half_pixel_symmetric",
    body(op, node) {
      const axes = node.ints("axes");
      const isWhole = given(node, 3, op.facts)
        ? !keepsAspect(node, op.facts)
        : knownScales(node, op.facts)?.every((scale, i) =>
            Number.isInteger(scale * (fixedSize(op.facts, node.input(0), axes?.[i] ?? i) ?? 1)),
          );
      if (!isWhole) return tooNew(op, "Resize with half_pixel_symmetric coordinates");
      return restate(op, node, node.inputs, { [COORDINATES]: "half_pixel" });
    },
  },
};

export const resizeAdapters = (): Adapter[] => [
  upsampleScales,
  upsampleRenamed,
  resizeCoordinates,
  resizePlaceholders,
  resizeAxes,
  resizeSymmetric,
];

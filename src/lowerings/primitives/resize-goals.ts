import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { checkedAxis, constantNumbers, range } from "../shapes.ts";
import { given } from "../versions/resize.ts";
import { coordinatesOf } from "../versions/resize-weights.ts";

/** What a Resize of opset 11 or later is asked to do. */
export interface Goals {
  /** The node's `sizes` or `scales`. */
  readonly input: Value;
  readonly areSizes: boolean;
  /** Set if the aspect ratio is kept. */
  readonly policy: "not_larger" | "not_smaller" | undefined;
  /** For each entry of the input. `goal` is the entry, if it is the same in every run. */
  readonly goals: readonly { axis: number; goal: number | undefined; isUnchanged: boolean }[];
}

export function goalsOf(op: Primitives, node: Node): Goals {
  const { facts } = op;
  const [rank, shape, sizes] = [op.rankOf(node.input(0)), facts.shape(node.input(0)), given(node, 3, facts)];
  const input = sizes ?? node.input(2);
  const entries = sizes ? facts.dims(sizes) : constantNumbers(facts, input);
  const stated = sizes && node.string("keep_aspect_ratio_policy", "stretch");
  const policy = stated === "not_larger" || stated === "not_smaller" ? stated : undefined;
  const axes = node.ints("axes")?.map((axis) => checkedAxis(axis, rank)) ?? range(rank);
  const region = constantNumbers(facts, node.inputs[1]);
  const goals = axes.map((axis, i) => {
    const entry = entries?.[i];
    const isWhole =
      coordinatesOf(node) !== "tf_crop_and_resize" || (region?.[i] === 0 && region[i + axes.length] === 1);
    const keepsSize = !policy && entry !== undefined && entry === (sizes ? shape?.[axis] : 1);
    if (keepsSize && region && !isWhole)
      refuse("ambiguous-meaning", "ONNX Runtime does not crop an axis that keeps its size, and the standard does");
    return { axis, goal: typeof entry === "number" ? entry : undefined, isUnchanged: keepsSize && isWhole };
  });
  return { input, areSizes: sizes !== undefined, policy, goals };
}

/** The result with the `extrapolation_value` wherever one of the masks marks a place outside the input. */
export const extrapolated = (op: Primitives, node: Node, result: Value, outside: readonly Value[]): Value =>
  outside.reduce(
    (inner, mask) => op.Where(mask, op.scalarLike(node.float("extrapolation_value"), inner), inner),
    result,
  );

const EXPORT_SIZES = "export the Resize with sizes instead of scales";

/** For an axis whose scaled size may not be whole. */
export function refuseUnevenCorners(node: Node): void {
  if (coordinatesOf(node) !== "align_corners") return;
  refuse("ambiguous-meaning", "runtimes disagree on align_corners where a scaled size is not whole", EXPORT_SIZES);
}

export const refuseUncertain = (): never =>
  refuse("ambiguous-meaning", "rounding errors choose the nearest neighbour with half_pixel_symmetric", EXPORT_SIZES);

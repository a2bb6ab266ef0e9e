import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { tensorOf } from "../../tensor/tensor.ts";
import { checkedAxis, constantNumbers, fixedSize, range, repeated } from "../shapes.ts";
import { tooNew } from "./adapter.ts";
import { axisByScale, axisToSize, hasUncertainTie, resizeTaps, type Tap } from "./resize-weights.ts";

/** The longest axis, before or after, that is resampled by stored weights. */
const MAX_RESAMPLED_SIZE = 2048;

/** Gives each output position as many taps. The first is split to fill up: zero times infinity would be NaN. */
function ofEqualWidth(rows: readonly Tap[][]): Tap[][] {
  const width = rows.reduce((most, taps) => Math.max(most, taps.length), 0);
  return rows.map(([first, ...others]) => {
    const copies = width - others.length;
    return [...range(copies).map(() => ({ index: first.index, weight: first.weight / copies })), ...others];
  });
}

function resampledAlong(op: Primitives, data: Value, axis: number, rank: number, taps: readonly Tap[][]): Value {
  const [shape, all] = [[taps.length, taps[0].length], taps.flat()];
  const indices = all.map(({ index }) => index);
  if (shape[1] === 1) return op.call("Gather", [data, op.ints(indices)], { axis });
  const neighbours = op.call("Gather", [data, op.constant(tensorOf("int64", shape, indices))], { axis });
  const numbers = all.map(({ weight }) => weight);
  // Weights that float32 would round are stored in full, and a runtime folds the Cast.
  const type = numbers.every((weight) => Math.fround(weight) === weight) ? op.elementOf(data) : "float64";
  const weights = op.constant(tensorOf(type, [...shape, ...repeated(1, rank - 1 - axis)], numbers));
  return op.reduce("ReduceSum", op.Mul(neighbours, op.castLike(weights, data)), [axis + 1], false);
}

/** A Resize of fixed sizes as weighted sums of gathered elements, axis by axis. Refuses `feature` for any other. */
export function resampled(op: Primitives, node: Node, feature: string): Value {
  const refuseIt = (): never =>
    tooNew(op, feature, `export with fixed sizes of up to ${MAX_RESAMPLED_SIZE}, or stay at opset ${op.opset + 1}`);
  const data = node.input(0);
  const [type, rank, isNearest] = [op.elementOf(data), op.rankOf(data), node.string("mode") === "nearest"];
  const coordinates = node.string("coordinate_transformation_mode");
  const sizes = node.inputs[3] && (op.facts.dims(node.inputs[3]) ?? refuseIt());
  const keepsAspect = sizes?.length && node.string("keep_aspect_ratio_policy", "stretch") !== "stretch";
  if (coordinates === "tf_crop_and_resize" || keepsAspect || !(isNearest || isFloat(type))) tooNew(op, feature);
  const goals = sizes?.length ? sizes : (constantNumbers(op.facts, node.inputs[2]) ?? refuseIt());
  let result = isNearest || type === "float64" ? data : op.cast(data, "float32");
  for (const [i, goal] of goals.entries()) {
    const axis = checkedAxis(node.ints("axes")?.[i] ?? i, rank);
    if (goal !== undefined && goal === (sizes?.length ? op.facts.shape(data)?.[axis] : 1)) continue;
    const size = fixedSize(op.facts, data, axis);
    if (size === undefined || typeof goal !== "number") return refuseIt();
    const resize = sizes?.length ? axisToSize(size, goal) : axisByScale(size, goal);
    if (![size, resize.after].every((extent) => extent >= 1 && extent <= MAX_RESAMPLED_SIZE)) refuseIt();
    // Runtimes disagree on where the last corner is when a scaled size is not whole.
    if (coordinates === "align_corners" && !sizes?.length && resize.after !== goal * size) tooNew(op, feature);
    if (hasUncertainTie(node, resize)) tooNew(op, feature);
    result = resampledAlong(op, result, axis, rank, ofEqualWidth(resizeTaps(node, resize)));
  }
  return op.cast(result, type);
}

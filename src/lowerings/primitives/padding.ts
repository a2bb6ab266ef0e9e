import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { zeros } from "../../tensor/tensor.ts";
import { choiceOf } from "../functions/choice.ts";
import { combined, joined, positions, type Size, sizeAt, vectorOfSize } from "../functions/sizes.ts";
import { type Body, type Condition, type Lowering, lowering } from "../lowering.ts";
import { axisSizes, constantInput, entrySizes } from "../parameters.ts";
import { alongAxis, checkedAxis, fixedSize, frontAxis, range } from "../shapes.ts";
import { unknownSize } from "../versions/adapter.ts";
import { wrappedPad } from "../versions/pad.ts";
import { maskAlong } from "./slicing.ts";

const MODES = ["constant", "edge", "reflect", "wrap"] as const;

type Mode = (typeof MODES)[number];

/** What a Pad adds to one axis. A negative amount crops. */
interface Margin<Amount> {
  readonly axis: number;
  readonly before: Amount;
  readonly after: Amount;
}

function marginsOf<Amount extends Size>(op: Primitives, node: Node, pads: readonly Amount[]): Margin<Amount>[] {
  const axes = constantInput(op, node, 3) ?? range(pads.length / 2);
  const rank = op.facts.shape(node.input(0))?.length;
  // Inference cannot hold computed pads to the rank.
  if (rank !== undefined) for (const axis of axes) checkedAxis(axis, rank);
  return axes
    .map((axis, i) => ({ axis: frontAxis(op, node.input(0), axis), before: pads[i], after: pads[i + axes.length] }))
    .filter(({ before, after }) => before !== 0 || after !== 0);
}

function fillOf(op: Primitives, node: Node): Value {
  const fill = node.inputs[2];
  if (!fill) return op.constant(zeros(op.elementOf(node.input(0)), []));
  return op.facts.shape(fill)?.length === 0 ? fill : op.Reshape(fill, []);
}

function cropped(op: Primitives, data: Value, margins: readonly Margin<number>[]): Value {
  const crops = margins.filter(({ before, after }) => before < 0 || after < 0);
  if (crops.length === 0) return data;
  const starts = crops.map(({ before }) => Math.max(0, -before));
  const ends = crops.map(({ after }) => (after < 0 ? after : Infinity));
  return op.Slice(
    data,
    starts,
    ends,
    crops.map(({ axis }) => axis),
  );
}

/** The `count` entries that go before the data along an axis, or after it. */
function border(op: Primitives, node: Node, data: Value, axis: number, count: number, isBefore: boolean): Value {
  const mode = choiceOf(node, "mode", MODES);
  if (mode === "constant")
    return op.call("Expand", [fillOf(op, node), op.ints(joined(op, axisSizes(op, data).with(axis, count)))]);
  if (mode === "edge") {
    const edge = isBefore ? op.Slice(data, [0], [1], [axis]) : op.Slice(data, [-1], [Infinity], [axis]);
    const repeats = range(op.rankOf(data)).map((other) => (other === axis ? count : 1));
    return count === 1 ? edge : op.call("Tile", [edge, op.ints(repeats)]);
  }
  const size = fixedSize(op.facts, data, axis) ?? unknownSize("Pad");
  if (count >= size)
    refuse("invalid-argument", "this Pad reflects more than once", "pad by less than the axis is long");
  const first = isBefore ? count : size - 2;
  const bounds = count === 1 ? [first, first + 1, axis] : [first, first < count ? -Infinity : first - count, axis, -1];
  return op.call("Slice", [data, ...bounds.map((bound) => op.ints([bound]))]);
}

const padAsConcat: Body = (op, node) => {
  const margins = marginsOf(op, node, constantInput(op, node, 1) ?? []);
  const withBorders = (input: Value): Value =>
    margins.reduce((data, { axis, before, after }) => {
      const [head, tail] = [before, after].map((count, side) =>
        count > 0 ? [border(op, node, data, axis, count, side === 0)] : [],
      );
      return before > 0 || after > 0 ? op.Concat([...head, data, ...tail], axis) : data;
    }, input);
  // The other modes repeat what is left after cropping. A constant border may itself be cropped from the far side.
  return node.string("mode") === "constant"
    ? cropped(op, withBorders(node.input(0)), margins)
    : withBorders(cropped(op, node.input(0), margins));
};

/** The entry of an axis that stands at `place`, which may lie outside it. */
function sourceOf(mode: Mode, place: number, size: number): number {
  if (mode === "constant" || mode === "edge") return Math.max(0, Math.min(size - 1, place));
  const period = mode === "wrap" ? size : Math.max(1, 2 * size - 2);
  const phase = ((place % period) + period) % period;
  return phase < size ? phase : period - phase;
}

/** As `sourceOf`, computed by the model. */
function sourcesOf(op: Primitives, mode: Mode, places: Value, size: Value): Value {
  const [zero, one] = [op.ints([0]), op.ints([1])];
  if (mode === "wrap") return op.call("Mod", [places, size]);
  const last = op.Sub(size, one);
  if (mode !== "reflect") return op.Max(op.Min(places, last), zero);
  const period = op.Max(op.Add(last, last), one);
  const phase = op.call("Mod", [places, period]);
  return op.Min(phase, op.Sub(period, phase));
}

function gatheredWithMargin(op: Primitives, node: Node, data: Value, { axis, before, after }: Margin<Size>): Value {
  const [mode, size] = [choiceOf(node, "mode", MODES), sizeAt(op, node.input(0), axis)];
  const gather = (from: Value, picks: Value): Value => op.call("Gather", [from, picks], { axis });
  // A Gather has nothing to pick from an empty axis.
  if (mode === "constant" && !(typeof size === "number" && size > 0)) unknownSize("Pad");
  if (typeof size === "number" && typeof before === "number" && typeof after === "number") {
    const [first, cut] = [before, after].map((amount) => (mode === "constant" ? 0 : Math.max(0, -amount)));
    const places = range(before + size + after).map((i) => i - before);
    const picked = gather(data, op.ints(places.map((i) => first + sourceOf(mode, i - first, size - first - cut))));
    const inside = places.map((i) => i >= 0 && i < size);
    if (mode !== "constant" || inside.every(Boolean)) return picked;
    return op.Where(maskAlong(op, data, axis, inside), picked, fillOf(op, node));
  }
  const length = combined(op, combined(op, size, "Add", before), "Add", after);
  const [first, cut] = [before, after].map((amount): Size => {
    if (mode === "constant") return 0;
    return typeof amount === "number" ? Math.max(0, -amount) : op.Max(op.call("Neg", [amount]), op.ints([0]));
  });
  const places = combined(op, positions(op, length), "Sub", combined(op, before, "Add", first)) as Value;
  const left = combined(op, combined(op, size, "Sub", first), "Sub", cut);
  const sources = sourcesOf(op, mode, places, vectorOfSize(op, left));
  const picked = gather(data, combined(op, sources, "Add", first) as Value);
  if (mode !== "constant") return picked;
  const isInside = alongAxis(op, op.call("Equal", [sources, places]), axis, op.rankOf(data));
  return op.Where(isInside, picked, fillOf(op, node));
}

const padAsGather: Body = (op, node) =>
  marginsOf(op, node, entrySizes(op, node, node.input(1))).reduce(
    (data, margin) => gatheredWithMargin(op, node, data, margin),
    node.input(0),
  );

/** Pads that are computed have an unknown sign, so both borders are added and then cut again. */
const computedPadAsConcat: Body = (op, node) =>
  marginsOf(op, node, entrySizes(op, node, node.input(1))).reduce((data, { axis, before, after }) => {
    const [head, tail] = [before, after].map((amount) => op.Max(vectorOfSize(op, amount), op.ints([0])));
    const sizes = axisSizes(op, data);
    const filled = (count: Value): Value =>
      op.call("Expand", [fillOf(op, node), op.ints(joined(op, sizes.with(axis, count)))]);
    const start = combined(op, head, "Sub", before) as Value;
    const end = combined(op, combined(op, head, "Add", sizes[axis]), "Add", after) as Value;
    return op.Slice(op.Concat([filled(head), data, filled(tail)], axis), start, end, [axis]);
  }, node.input(0));

const inModes = (text: string, ...modes: Mode[]): Condition => ({
  text,
  holds: (node) => modes.some((mode) => mode === node.string("mode")),
});

export const paddingLowerings = (): Lowering[] => [
  lowering("Pad", "as a Concat with its borders", padAsConcat, {
    when: inModes("constant pads in the modes constant, edge and reflect", "constant", "edge", "reflect"),
  }),
  lowering("Pad", "as a Concat with its far ends", wrappedPad, {
    when: inModes("constant pads in the mode wrap", "wrap"),
  }),
  lowering("Pad", "as a Gather along each axis", padAsGather, { penalty: 1 }),
  lowering("Pad", "as a Slice of a Concat with its borders", computedPadAsConcat, {
    when: inModes("the mode constant, with computed pads too", "constant"),
    penalty: 4,
  }),
];

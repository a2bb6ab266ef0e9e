import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { staticCut } from "../../tensor/indices.ts";
import { tensorOf } from "../../tensor/tensor.ts";
import { combined, joined, type Size, sizeAt } from "../functions/sizes.ts";
import { type Body, type Lowering, lowering, onTypes } from "../lowering.ts";
import { axisSizes, constantInput, fixedSizeOf } from "../parameters.ts";
import { reshaped } from "../reshape.ts";
import { fixedSize, frontAxis, range, repeated } from "../shapes.ts";
import { splitAsSlices, steppedIndices } from "../versions/layout.ts";
import { operandsOf } from "./operands.ts";

/** What a Slice does along one axis. */
export interface Cut {
  readonly axis: number;
  readonly start: number;
  readonly end: number;
  readonly step: number;
}

export function cutsOf(op: Primitives, node: Node): Cut[] {
  const [starts = [], ends = [], axes, steps] = [1, 2, 3, 4].map((index) => constantInput(op, node, index));
  return starts.map((start, i) => ({
    axis: frontAxis(op, node.input(0), axes?.[i] ?? i),
    start,
    end: ends[i],
    step: steps?.[i] ?? 1,
  }));
}

/** Takes `count` neighbours from `first` on, out of an axis of `size`. */
type Window = (op: Primitives, data: Value, axis: number, first: number, count: number, size: number) => Value;

const windowBySplit: Window = (op, data, axis, first, count, size) => {
  const lengths = [...(first > 0 ? [first] : []), count, ...(first + count < size ? [size - first - count] : [])];
  return op.Split(data, lengths, axis, lengths.length)[Number(first > 0)];
};

const windowByPad: Window = (op, data, axis, first, count, size) =>
  padded(op, data, axis, -first, first + count - size);

export const windowBySlice: Window = (op, data, axis, first, count) => op.Slice(data, [first], [first + count], [axis]);

/** Pads one axis with a scalar, or with zeros. */
export function padded(op: Primitives, data: Value, axis: number, before: Size, after: Size, fill?: Value): Value {
  if (before === 0 && after === 0) return data;
  const rank = op.rankOf(data);
  const pads = (repeated(0, 2 * rank) as Size[]).with(axis, before).with(axis + rank, after);
  return op.call("Pad", [data, op.ints(joined(op, pads)), fill]);
}

const LONGEST_REVERSAL = 2048;

/** A Slice in windows without steps. For a step, the axis is folded into rows of that length, and a column taken. */
export const sliceInWindows =
  (window: Window): Body =>
  (op, node) =>
    cutsOf(op, node).reduce((input, { axis, start, end, step }) => {
      const size = fixedSizeOf(op, node, node.input(0), axis);
      const take: Window = (_, data, along, first, count, of) =>
        count === of ? data : window(op, data, along, first, count, of);
      const [first, count] = staticCut(size, [start, end, step]);
      if (count <= 1 || step === 1) return take(op, input, axis, count === 0 ? 0 : first, count, size);
      if (step < 0) {
        const [lowest, span] = [first + (count - 1) * step, 1 - (count - 1) * step];
        if (span > LONGEST_REVERSAL)
          refuse("conversion-limit", `reversing ${span} entries would take a value for each`, "allow Gather");
        const entries = op.Split(take(op, input, axis, lowest, span, size), repeated(1, span), axis, span);
        return op.Concat(
          steppedIndices(start, end, step, size).map((place) => entries[place - lowest]),
          axis,
        );
      }
      const missing = Math.max(0, count * step - size);
      const from = Math.min(first, size + missing - count * step);
      const rows = take(op, padded(op, input, axis, 0, missing), axis, from, count * step, size + missing);
      const sizes = axisSizes(op, input);
      const folded = reshaped(op, rows, sizes.toSpliced(axis, 1, count, step));
      return reshaped(op, take(op, folded, axis + 1, first - from, 1, step), sizes.with(axis, count));
    }, node.input(0));

const sliceAsGather: Body = (op, node) =>
  cutsOf(op, node).reduce((data, { axis, start, end, step }) => {
    const size = fixedSizeOf(op, node, node.input(0), axis);
    const picks = steppedIndices(start, end, step, size);
    return step === 1 && picks.length === size ? data : op.call("Gather", [data, op.ints(picks)], { axis });
  }, node.input(0));

/** The inputs of a Concat that may have elements along its axis. */
function partsOf(op: Primitives, node: Node): Value[] {
  const inputs = operandsOf(node);
  const parts = inputs.filter((input) => fixedSize(op.facts, input, node.int("axis")) !== 0);
  return parts.length > 0 ? parts : inputs.slice(0, 1);
}

/** Floats are padded with minus zero, which leaves every number as it is when it is added, minus zero too. */
const concatAsPads: Body = (op, node) => {
  const [parts, type] = [partsOf(op, node), op.elementOf(node.input(0))];
  const axis = frontAxis(op, parts[0], node.int("axis"));
  const lengths = parts.map((part) => sizeAt(op, part, axis));
  const sum = (sizes: Size[]): Size => sizes.reduce((a, b) => combined(op, b, "Add", a), 0);
  const fill = isFloat(type) ? op.scalar(-0, type) : undefined;
  return parts
    .map((part, i) => padded(op, part, axis, sum(lengths.slice(0, i)), sum(lengths.slice(i + 1)), fill))
    .reduce((a, b) => op.call(type === "bool" ? "Or" : "Add", [a, b]));
};

/** A boolean constant that broadcasts along one axis of `data`. */
export const maskAlong = (op: Primitives, data: Value, axis: number, flags: readonly boolean[]): Value =>
  op.constant(tensorOf("bool", [flags.length, ...repeated(1, op.rankOf(data) - 1 - axis)], flags.map(Number)));

const concatAsGathers: Body = (op, node) => {
  const parts = partsOf(op, node);
  const axis = frontAxis(op, parts[0], node.int("axis"));
  const join = (some: Value[]): Value => {
    if (some.length === 1) return some[0];
    const halves = [some.slice(0, some.length >> 1), some.slice(some.length >> 1)].map(join);
    const [head, tail] = halves.map((half) => fixedSizeOf(op, node, half, axis));
    const places = range(head + tail);
    const picks = [places.map((i) => Math.min(i, head - 1)), places.map((i) => Math.max(i - head, 0))];
    const [first, second] = halves.map((half, i) =>
      [head, tail][i] === 1 ? half : op.call("Gather", [half, op.ints(picks[i])], { axis }),
    );
    return op.Where(
      maskAlong(
        op,
        first,
        axis,
        places.map((i) => i < head),
      ),
      first,
      second,
    );
  };
  return join(parts);
};

/** Operators that cut and join tensors along an axis, each written in the others. */
export const slicingLowerings = (): Lowering[] => [
  lowering("Split", "as Slices", splitAsSlices),
  lowering("Slice", "as Split", sliceInWindows(windowBySplit)),
  lowering("Slice", "as Gather", sliceAsGather, { penalty: 1 }),
  lowering("Slice", "as a Pad that crops", sliceInWindows(windowByPad), { penalty: 2 }),
  lowering("Concat", "as a sum of Pads", concatAsPads, {
    when: onTypes("numbers and booleans", (type) => type !== "string"),
  }),
  lowering("Concat", "as Gathers and Where", concatAsGathers, { penalty: 2 }),
];

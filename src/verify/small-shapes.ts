import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { fromFront } from "../tensor/indices.ts";
import { numbersOf } from "../tensor/tensor.ts";
import type { Dim } from "../tensor/value-type.ts";
import { isStatic, staticSizeOf } from "../tensor/value-type.ts";

// Small inputs for the operators that cannot be shrunk size by size: one number means two things in them, such as a
// length that equals the hidden size, or a constant input holds sizes.

type StatedShape = readonly Dim[] | undefined;

/** For each input: a smaller shape, or the contents of a constant. Undefined leaves the input as it is. */
type SmallShapes = readonly ({ readonly shape: StatedShape } | { readonly sizes: readonly number[] } | undefined)[];

type Shrinker = (
  node: Node,
  shapes: readonly StatedShape[],
  sizes: readonly number[] | undefined,
  facts: Facts,
) => SmallShapes | undefined;

const [BATCH, ROWS, KEYS, PAST, SIZE, KEPT] = [2, 3, 5, 2, 4, Infinity];

/** Each static size at most its limit. The limits are aligned at the last axis. */
const capped = (shape: StatedShape, limits: readonly number[]): { shape: StatedShape } => ({
  shape: shape?.map((dim, axis) =>
    typeof dim === "number" ? Math.min(dim, limits.at(axis - shape.length) ?? KEPT) : dim,
  ),
});

const attention: Shrinker = (node, [query, key, value, mask, pastKey, pastValue, lengths]) => {
  const keys = node.inputs.slice(1, 3).includes(node.inputs[0]) ? ROWS : KEYS;
  const heads = (shape: StatedShape, length: number, countName: string): { shape: StatedShape } =>
    capped(shape, shape?.length === 3 ? [BATCH, length, SIZE * node.int(countName)] : [BATCH, KEPT, length, SIZE]);
  const [fresh, past = 0] = [key?.at(-2), node.inputs[4] && (pastKey?.at(-2) ?? "")];
  const isStatic = typeof fresh === "number" && typeof past === "number";
  const total = isStatic ? Math.min(fresh, keys) + Math.min(past, PAST) : keys + (past === 0 ? 0 : PAST);
  const isShort = isStatic && Number(mask?.at(-1)) < fresh + past;
  return [
    heads(query, ROWS, "q_num_heads"),
    ...[key, value].map((shape) => heads(shape, keys, "kv_num_heads")),
    capped(mask, [BATCH, KEPT, ROWS, total - Number(isShort)]),
    ...[pastKey, pastValue].map((shape) => capped(shape, [BATCH, KEPT, PAST, SIZE])),
    capped(lengths, [BATCH]),
  ];
};

const linearAttention: Shrinker = (node, shapes) =>
  shapes.map((shape, input) => {
    const heads = node.int(input === 0 ? "q_num_heads" : "kv_num_heads");
    return capped(shape, shape?.length === 4 ? [BATCH, KEPT, SIZE, SIZE] : [BATCH, ROWS, SIZE * heads]);
  });

const affineGrid: Shrinker = (_, [theta], sizes) =>
  sizes && [capped(theta, [BATCH, KEPT, KEPT]), { sizes: sizes.map((size, axis) => Math.min(size, BATCH + axis)) }];

const centerCropPad: Shrinker = (node, [data], sizes) => {
  const shape = capped(data, data?.map(() => SIZE) ?? []).shape?.slice();
  const wanted = sizes?.map((size, i) => {
    const axis = node.ints("axes")?.[i] ?? i;
    const given = data?.at(axis);
    if (!shape || typeof given !== "number") return Math.min(size, SIZE);
    // The margin keeps its side and whether it is odd.
    const margin = Math.abs(given - size);
    const smaller = Math.min(given, size, SIZE);
    const larger = smaller + Math.min(margin, 2 + (margin % 2));
    shape.splice(axis, 1, given < size ? smaller : larger);
    return given < size ? larger : smaller;
  });
  return wanted && [{ shape }, { sizes: wanted }];
};

const GATES: Readonly<Record<string, number | undefined>> = { GRU: 3, LSTM: 4, RNN: 1 };

const HIDDEN = 2;

/** Random weights make a recurrent layer chaotic: over many steps or units, one rounding changes every result. */
const recurrent: Shrinker = (node, [x, weights, recurrence, bias, lengths, hidden, cell, peepholes]) => {
  const width = Number(GATES[node.id]) * HIDDEN;
  const isBatchFirst = node.int("layout", 0) !== 0;
  const state = isBatchFirst ? [BATCH, KEPT, HIDDEN] : [KEPT, BATCH, HIDDEN];
  return [
    capped(x, isBatchFirst ? [BATCH, ROWS, SIZE] : [ROWS, BATCH, SIZE]),
    capped(weights, [width, SIZE]),
    capped(recurrence, [width, HIDDEN]),
    capped(bias, [2 * width]),
    capped(lengths, [BATCH]),
    capped(hidden, state),
    capped(cell, state),
    capped(peepholes, [3 * HIDDEN]),
  ];
};

/** The attributes for a node on small inputs. A recurrent layer then takes its hidden size from its weights. */
export const smallAttributesOf = (node: Node): Node["attributes"] =>
  GATES[node.id] ? node.attributes.filter(({ name }) => name !== "hidden_size") : node.attributes;

/** For a Resize to stated sizes. Each axis keeps about its ratio, and exactly a whole one. */
const resize: Shrinker = (node, [data], _, facts) => {
  const wanted = node.inputs[3] && facts.dims(node.inputs[3]);
  if (!data || !wanted?.length) return undefined;
  const shape = data.map((dim) => (typeof dim === "number" ? Math.min(dim, BATCH) : BATCH));
  const sizes = wanted.map((after, i) => {
    const axis = fromFront(node.ints("axes")?.[i] ?? i, data.length);
    const before = data[axis];
    if (after !== undefined && after === before) return shape[axis];
    if (typeof before !== "number" || typeof after !== "number") return Number.NaN;
    const factor = Math.min(1, (KEYS + i) / Math.min(before, after));
    shape[axis] = Math.round(before * factor);
    return Math.round(after * factor);
  });
  return sizes.some(Number.isNaN) ? undefined : [{ shape }, undefined, undefined, { sizes }];
};

/** Leaves out whole strides of the image, and all but a few channels of each group. */
const deformConv: Shrinker = (node, [data, weights, offsets, bias, mask]) => {
  if (!data || !offsets || !isStatic(weights)) return undefined;
  const [group, offsetGroups] = [node.int("group"), node.int("offset_group")];
  const [filters, channels] = [Math.min(weights[0], BATCH * group), Math.min(weights[1], BATCH * offsetGroups)];
  const sides = data.slice(2).map((side, i) => {
    const [count, stride] = [offsets[i + 2], node.ints("strides")?.[i] ?? 1];
    return typeof side === "number" && typeof count === "number" ? side - Math.max(0, count - SIZE) * stride : KEPT;
  });
  const perPoint = [BATCH, KEPT, ...sides.map((side) => (side === KEPT ? KEPT : SIZE))];
  return [
    capped(data, [BATCH, channels * group, ...sides]),
    { shape: [filters, channels, ...weights.slice(2)] },
    capped(offsets, perPoint),
    capped(bias, [filters]),
    capped(mask, perPoint),
  ];
};

/** `output_shape` loses what the input loses, in strides. */
const maxUnpool: Shrinker = (node, [data], _, facts) => {
  const wanted = node.inputs[2] && facts.dims(node.inputs[2]);
  if (!isStatic(data) || !isStatic(wanted)) return undefined;
  const shape = data.map((size) => Math.min(size, ROWS));
  const strideAt = (axis: number): number => (axis < 2 ? 1 : (node.ints("strides")?.[axis - 2] ?? 1));
  return [
    { shape },
    { shape },
    { sizes: wanted.map((size, axis) => size - (data[axis] - shape[axis]) * strideAt(axis)) },
  ];
};

const SHRINKERS: Readonly<Record<string, Shrinker>> = {
  AffineGrid: affineGrid,
  Attention: attention,
  CenterCropPad: centerCropPad,
  DeformConv: deformConv,
  GRU: recurrent,
  LinearAttention: linearAttention,
  LSTM: recurrent,
  MaxUnpool: maxUnpool,
  Resize: resize,
  RNN: recurrent,
};

/** Undefined for other operators and, but for recurrent layers, where no input has or asks for over `largest` elements. */
export function smallShapesOf(node: Node, facts: Facts, largest: number): SmallShapes | undefined {
  const shrink = node.signature && SHRINKERS[node.id];
  if (!shrink) return undefined;
  const shapes = node.inputs.map((input) => input && facts.shape(input));
  const constant = shapes[1]?.length === 1 ? facts.constant(node.input(1)) : undefined;
  const sizes = constant && numbersOf(constant);
  const isLarge = [...shapes, sizes].some((dims) => staticSizeOf(dims) > largest);
  return isLarge || shrink === recurrent ? shrink(node, shapes, sizes, facts) : undefined;
}

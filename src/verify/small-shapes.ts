import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { numbersOf } from "../tensor/tensor.ts";
import type { Dim } from "../tensor/value-type.ts";
import { staticSizeOf } from "../tensor/value-type.ts";

// Small inputs for the operators that cannot be shrunk size by size: one number means two things in them, such as a
// length that equals the hidden size, or a constant input holds sizes.

type StatedShape = readonly Dim[] | undefined;

/** For each input: a smaller shape, or the contents of a constant. Undefined leaves the input as it is. */
type SmallShapes = readonly ({ readonly shape: StatedShape } | { readonly sizes: readonly number[] } | undefined)[];

type Shrinker = (
  node: Node,
  shapes: readonly StatedShape[],
  sizes: readonly number[] | undefined,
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

const SHRINKERS: Readonly<Record<string, Shrinker>> = {
  AffineGrid: affineGrid,
  Attention: attention,
  CenterCropPad: centerCropPad,
  GRU: recurrent,
  LinearAttention: linearAttention,
  LSTM: recurrent,
  RNN: recurrent,
};

/** Undefined for other operators and, but for recurrent layers, where no input has or asks for over `largest` elements. */
export function smallShapesOf(node: Node, facts: Facts, largest: number): SmallShapes | undefined {
  const shrink = node.signature && SHRINKERS[node.opType];
  if (!shrink) return undefined;
  const shapes = node.inputs.map((input) => input && facts.shape(input));
  const constant = shapes[1]?.length === 1 ? facts.constant(node.input(1)) : undefined;
  const sizes = constant && numbersOf(constant);
  const isLarge = [...shapes, sizes].some((dims) => staticSizeOf(dims) > largest);
  return isLarge || shrink === recurrent ? shrink(node, shapes, sizes) : undefined;
}

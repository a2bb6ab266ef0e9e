import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import { fromFront } from "../../tensor/indices.ts";
import type { Shape } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";

// Operators whose input sizes are tied in ways that filling unknown dimensions by trial does not find.

/** A size, as `times` a named one, `plus` a number. The named one is `usual` unless an input fixes it. */
interface Size {
  readonly name: string;
  readonly usual: number;
  readonly times?: number;
  readonly plus?: number;
}

/** The sizes of each input's axes, aligned at the last. Earlier inputs decide first. */
type Relations = readonly (readonly (Size | number)[] | undefined)[];

/** The size that the model states for a named size, or its usual one. */
type Settle = (relations: Relations, wanted: Size) => number;

const BATCH: Size = { name: "batch", usual: 2 };
const ROWS: Size = { name: "rows", usual: 3 };
const SIZE: Size = { name: "size", usual: 4 };
const VALUE_SIZE: Size = { name: "value size", usual: 4 };

/** The inputs in which a size of 1 fixes nothing. */
const BROADCASTING = ["attn_mask", "Scale", "B"];

const rankOf = (node: Node, facts: Facts, input: number): number | undefined =>
  node.inputs[input] && facts.shape(node.inputs[input])?.length;

function attention(node: Node, facts: Facts, settle: Settle): Relations {
  const counts = ["q_num_heads", "kv_num_heads"].map((name) => node.get("int", name));
  const isPacked = (rankOf(node, facts, 0) ?? rankOf(node, facts, 1) ?? (counts[0] ? 3 : 4)) === 3;
  const anyCount: Size = { name: "heads", usual: counts[1] ?? 2 };
  const countAxes = [anyCount, 0, 0];
  const heads = isPacked
    ? anyCount.usual
    : settle([undefined, countAxes, countAxes], { ...anyCount, usual: settle([countAxes], anyCount) });
  const queryHeads = isPacked ? (counts[0] ?? heads) : settle([countAxes], { ...anyCount, usual: 2 * heads });
  const fresh: Size = node.inputs.slice(1, 3).includes(node.inputs[0]) ? ROWS : { name: "keys", usual: 5 };
  const past: Size = { name: "past", usual: 2 };
  const pastLength = node.inputs[4] ? settle([...new Array(4), [past, 0]], past) : 0;
  const split = (count: number, length: Size, size: Size): (Size | number)[] =>
    isPacked ? [BATCH, length, { ...size, times: count }] : [BATCH, count, length, size];
  return [
    split(queryHeads, ROWS, SIZE),
    split(heads, fresh, SIZE),
    split(heads, fresh, VALUE_SIZE),
    [BATCH, queryHeads, ROWS, { ...fresh, plus: pastLength }],
    [BATCH, heads, past, SIZE],
    [BATCH, heads, past, VALUE_SIZE],
    [BATCH],
  ];
}

function linearAttention(node: Node): Relations {
  const heads = node.int("kv_num_heads");
  const packed = (size: Size, times: number): Size[] => [BATCH, ROWS, { ...size, times }];
  const perHead = [BATCH, ROWS, heads];
  const state = [BATCH, heads, SIZE, VALUE_SIZE];
  return [
    packed(SIZE, node.int("q_num_heads")),
    packed(SIZE, heads),
    packed(VALUE_SIZE, heads),
    state,
    perHead,
    perHead,
  ];
}

function rotaryEmbedding(node: Node, facts: Facts): Relations {
  const [heads, turning] = [node.int("num_heads", 0), node.int("rotary_embedding_dim") / 2];
  const pairs: Size = { name: "pairs", usual: turning + 2 };
  const isPacked = (rankOf(node, facts, 0) ?? (heads ? 3 : 4)) === 3;
  const cache = [...(node.inputs[3] ? [7] : [BATCH, ROWS]), turning || pairs];
  const data = isPacked ? [BATCH, ROWS, { ...pairs, times: 2 * heads }] : [BATCH, 2, ROWS, { ...pairs, times: 2 }];
  return [data, cache, cache, [BATCH, ROWS]];
}

function causalConv(): Relations {
  const channels: Size = { name: "channels", usual: 3 };
  return [[BATCH, channels, 5], [channels, 1, SIZE], [channels], [BATCH, channels, { ...SIZE, plus: -1 }]];
}

function affineGrid(node: Node, facts: Facts): Relations {
  const sizes = facts.constant(node.input(1))?.data;
  const rank: Size = { name: "rank", usual: 2 };
  return [[sizes ? Number(sizes[0]) : BATCH, rank, { ...rank, plus: 1 }], [{ ...rank, plus: 2 }]];
}

// Two values always normalize to 1 and -1, which shows little and makes any rounding look large.
const FEATURES: Size = { name: "features", usual: 8 };

const layerNormalization = (): Relations => new Array(3).fill([BATCH, ROWS, FEATURES]);

function groupNormalization(node: Node, facts: Facts): Relations {
  const groups = node.int("num_groups");
  const channels: Size = { name: "group size", usual: 4, times: groups };
  const spatial = new Array<number>(Math.max(0, (rankOf(node, facts, 0) ?? 3) - 2)).fill(3);
  const scale = [node.opset < 21 ? groups : channels];
  return [[BATCH, channels, ...spatial], scale, scale];
}

function depthToSpace(node: Node): Relations {
  return [[BATCH, { name: "depth", usual: 2, times: node.int("blocksize") ** 2 }, ROWS, SIZE]];
}

function spaceToDepth(node: Node): Relations {
  const times = node.int("blocksize");
  return [[BATCH, 2, { ...ROWS, times }, { ...SIZE, times }]];
}

/** A Split into stated parts needs an axis as long as their sum. */
function split(node: Node, facts: Facts): Relations | undefined {
  const parts = node.ints("split") ?? (node.inputs[1] && facts.dims(node.inputs[1]));
  if (!isStatic(parts) || parts.length === 0) return undefined;
  const axis = node.int("axis", 0);
  const rank = rankOf(node, facts, 0) ?? Math.max(axis + 1, -axis);
  const total = parts.reduce((sum, part) => sum + part, 0);
  return [Array.from({ length: rank }, (_, i) => (i === fromFront(axis, rank) ? total : 2))];
}

/** The image must hold the borders and what is kept. */
function crop(node: Node): Relations {
  const [left, top, right, bottom] = node.require("ints", "border");
  const [rows = 7, columns = 5] = node.ints("scale") ?? [];
  return [[BATCH, 2, top + rows + bottom, left + columns + right]];
}

const imageScaler = (node: Node): Relations => [[BATCH, node.get("floats", "bias")?.length || 3, ROWS, SIZE]];

const RELATIONS: Readonly<Record<string, (node: Node, facts: Facts, settle: Settle) => Relations | undefined>> = {
  AffineGrid: affineGrid,
  Attention: attention,
  CausalConvWithState: causalConv,
  DepthToSpace: depthToSpace,
  Crop: crop,
  GroupNormalization: groupNormalization,
  ImageScaler: imageScaler,
  LayerNormalization: layerNormalization,
  LinearAttention: linearAttention,
  RotaryEmbedding: rotaryEmbedding,
  Split: split,
  SpaceToDepth: spaceToDepth,
  "ai.onnx.preview.FlexAttention": attention,
};

/** Shapes that fit together for the inputs of such an operator. They keep the static sizes, after `resize`. */
export function relatedShapes(node: Node, facts: Facts, resize: (size: number) => number): Shape[] | undefined {
  const relate = node.signature && RELATIONS[node.id];
  if (!relate) return undefined;
  const stated = node.inputs.map(
    (input) => input && facts.shape(input)?.map((dim) => (typeof dim === "number" ? resize(dim) : undefined)),
  );
  const settle: Settle = (relations, { name, usual }) => {
    for (const [input, axes = []] of relations.entries()) {
      for (const [axis, wanted] of axes.entries()) {
        const size = stated[input]?.at(axis - axes.length);
        if (typeof wanted === "number" || wanted.name !== name || size === undefined) continue;
        const named = (size - (wanted.plus ?? 0)) / (wanted.times ?? 1);
        const isBroadcast = size === 1 && BROADCASTING.includes(node.signature?.inputs[input]?.name ?? "");
        if (Number.isInteger(named) && named >= 0 && !isBroadcast) return named;
      }
    }
    return usual;
  };
  const relations = relate(node, facts, settle);
  if (!relations) return undefined;
  return node.inputs.map((_, input) => {
    const sizes = (relations[input] ?? []).map((wanted) =>
      typeof wanted === "number" ? wanted : settle(relations, wanted) * (wanted.times ?? 1) + (wanted.plus ?? 0),
    );
    return stated[input]?.map((size, axis, { length }) => size ?? sizes.at(axis - length) ?? 1) ?? sizes;
  });
}

import { flexAttention } from "../../src/lowerings/functions/flex-attention.ts";
import { sequenceMap } from "../../src/lowerings/functions/sequence-map.ts";
import type { SampleInput, Sampler } from "./samples.ts";

const UNIT = [-1, 1] as const;

const attention: Sampler = (random, opset) => {
  const [batch, heads, rows, fresh, size, valueSize] = [2, 2, 3, 3, 4, 4].map((most) => random.integer(1, most));
  const queryHeads = heads * random.integer(1, 2);
  const isPacked = random.flag();
  const past = random.pick([0, 0, 2]);
  const tensor = (count: number, length: number, width: number, packs = isPacked): SampleInput => ({
    shape: packs ? [batch, length, count * width] : [batch, count, length, width],
    range: UNIT,
  });
  const columns = fresh + past - (opset >= 24 && past > 0 ? random.integer(0, 1) : 0);
  const mask: SampleInput = {
    shape: [...random.pick([[], [1, 1], [batch, queryHeads]]), rows, columns],
    element: random.maybe("bool"),
  };
  const lengths: SampleInput = { shape: [batch], element: "int64", range: [0, fresh + 1] };
  return {
    inputs: [
      tensor(queryHeads, rows, size),
      tensor(heads, fresh, size),
      tensor(heads, fresh, valueSize),
      random.maybe(mask),
      ...(past > 0
        ? [tensor(heads, past, size, false), tensor(heads, past, valueSize, false)]
        : [undefined, undefined, random.maybe(lengths)]),
    ],
    settings: {
      ...(isPacked || random.flag() ? { q_num_heads: queryHeads, kv_num_heads: heads } : {}),
      is_causal: random.maybe(1),
      scale: random.pick([undefined, 0.3, -0.5]),
      softcap: random.maybe(2),
      left_window_size: random.pick([undefined, -1, 0, 1]),
      right_window_size: random.pick([undefined, -1, 0, 2]),
      softmax_precision: random.maybe("float32"),
      qk_matmul_output_mode: random.integer(0, 3),
    },
    outputCount: past > 0 ? random.integer(3, 4) : 1,
  };
};

const linearAttention: Sampler = (random) => {
  const [batch, length, heads, size, valueSize] = [2, 4, 2, 3, 3].map((most) => random.integer(1, most));
  const queryHeads = heads * random.integer(1, 2);
  const rule = random.pick(["linear", "gated", "delta", "gated_delta"]);
  const packed = (width: number, range: SampleInput["range"] = UNIT): SampleInput => ({
    shape: [batch, length, width],
    range,
  });
  return {
    inputs: [
      packed(queryHeads * size),
      packed(heads * size),
      packed(heads * valueSize),
      random.maybe({ shape: [batch, heads, size, valueSize], range: UNIT }),
      rule.includes("gated") ? packed(heads * random.pick([1, size]), [-2, 0]) : undefined,
      rule.includes("delta") ? packed(random.pick([1, heads]), [0, 1]) : undefined,
    ],
    settings: { q_num_heads: queryHeads, kv_num_heads: heads, update_rule: rule, scale: random.maybe(0.5) },
  };
};

const rotaryEmbedding: Sampler = (random) => {
  const [batch, heads, length, pairs] = [2, 3, 3, 4].map((most) => random.integer(1, most));
  const turning = random.maybe(random.integer(1, pairs));
  const [isPacked, hasPositions] = [random.flag(), random.flag()];
  const cache = { shape: [...(hasPositions ? [7] : [batch, length]), turning ?? pairs], range: UNIT };
  return {
    inputs: [
      { shape: isPacked ? [batch, length, heads * 2 * pairs] : [batch, heads, length, 2 * pairs] },
      cache,
      cache,
      hasPositions ? { shape: [batch, length], element: "int64", range: [0, 7] } : undefined,
    ],
    settings: {
      num_heads: isPacked ? heads : undefined,
      rotary_embedding_dim: turning && 2 * turning,
      interleaved: random.maybe(1),
    },
  };
};

/** Generators of valid nodes for the operators of sequence models, and SequenceMap. */
export const SEQUENCE_SAMPLERS: Record<string, Sampler> = {
  Attention: attention,
  CausalConvWithState(random) {
    const [batch, channels, length, width] = [2, 3, 5, 4].map((most) => random.integer(1, most));
    return {
      inputs: [
        { shape: [batch, channels, length] },
        { shape: [channels, 1, width], range: UNIT },
        random.maybe({ shape: [channels] }),
        random.maybe({ shape: [batch, channels, width - 1] }),
      ],
      settings: { activation: random.pick([undefined, "silu", "swish"]) },
    };
  },
  FlexAttention: (random) => ({
    inputs: flexAttention.example.inputs.map((input) => input && { ...input, range: UNIT }),
    settings: random.flag() ? flexAttention.example.settings : { scale: random.maybe(0.2) },
  }),
  LinearAttention: linearAttention,
  RotaryEmbedding: rotaryEmbedding,
  SequenceMap: (random) => ({
    inputs: [
      { shape: [3], isSequence: true },
      { shape: [3], isSequence: random.flag() },
    ],
    settings: sequenceMap.example.settings,
  }),
};

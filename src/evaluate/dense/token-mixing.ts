import { type NumberArray, type Shape, type Tensor, tensorOf, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable } from "../kernel.ts";
import { sigmoid } from "../kernels/special-functions.ts";
import { resolveIndex } from "../loops/axes.ts";
import { headGroupSize, mergeHeads, splitHeads } from "./attention.ts";
import { broadcastOffsets, choose, numbersIn, requireRank, requireShape } from "./operands.ts";

/** For each token of each item of the batch, its row in the cosine and sine caches. */
function cacheRows(call: Call, batch: number, length: number): Int32Array {
  const { shape } = call.tensor(1);
  const positions = call.optional(3);
  requireRank("cos_cache", call.tensor(1), positions ? 2 : 3);
  if (!positions) return broadcastOffsets(shape.slice(0, -1), [batch, length]);
  return broadcastOffsets(positions.shape, [batch, length]).map((offset) =>
    resolveIndex(Number(positions.data[offset]), shape[0], "position"),
  );
}

function rotaryEmbedding(call: Call): Tensor {
  const { node } = call;
  const isPacked = call.tensor(0).shape.length === 3;
  const x = isPacked ? splitHeads("X", call.tensor(0), node.int("num_heads")) : call.tensor(0);
  requireRank("X", x, 4);
  const [batch, heads, length, size] = x.shape;
  const pairs = (node.int("rotary_embedding_dim") || size) / 2;
  if (2 * pairs > size) invalid(`rotary_embedding_dim is larger than the head size ${size}`);
  const cacheShape = [...call.tensor(1).shape.slice(0, -1), pairs];
  requireShape("cos_cache", call.tensor(1), cacheShape);
  requireShape("sin_cache", call.tensor(2), cacheShape);
  const rows = cacheRows(call, batch, length);
  const [pairStep, partnerDistance] = node.int("interleaved") ? [2, 1] : [1, pairs];

  const [source, cosines, sines] = [x, call.tensor(1), call.tensor(2)].map(numbersIn);
  const data = source.slice();
  for (let vector = 0; vector * size < data.length; vector++) {
    const row = rows[Math.floor(vector / (heads * length)) * length + (vector % length)];
    for (let pair = 0; pair < pairs; pair++) {
      const first = vector * size + pair * pairStep;
      const second = first + partnerDistance;
      const angle = row * pairs + pair;
      data[first] = cosines[angle] * source[first] - sines[angle] * source[second];
      data[second] = sines[angle] * source[first] + cosines[angle] * source[second];
    }
  }
  return isPacked ? mergeHeads({ ...x, data }) : { ...x, data };
}

/** Reads a gate that is given for each element of `shape`, for each head, or for each token alone. */
function gateReader(name: string, gate: Tensor, shape: Shape): (index: number) => number {
  const heads = gate.shape[2] === 1 ? 1 : shape[1];
  const split = splitHeads(name, gate, heads);
  const offsets = broadcastOffsets(split.shape, shape);
  return (index) => numbersIn(split)[offsets[index]];
}

/** One entry of the product of a vector with a state matrix that has `columns` columns. */
function readState(state: NumberArray, column: number, columns: number, vector: NumberArray): number {
  let sum = 0;
  for (let row = 0; row < vector.length; row++) sum += vector[row] * state[row * columns + column];
  return sum;
}

const vectorAt = (tensor: Tensor, index: number): NumberArray =>
  numbersIn(tensor).subarray(index * tensor.shape[3], (index + 1) * tensor.shape[3]);

function linearAttention(call: Call): Tensor[] {
  const { node } = call;
  const query = splitHeads("the query", call.tensor(0), node.int("q_num_heads"));
  const key = splitHeads("the key", call.tensor(1), node.int("kv_num_heads"));
  const value = splitHeads("the value", call.tensor(2), node.int("kv_num_heads"));
  const groupSize = headGroupSize(query, key, value);
  const [batch, heads, length, keySize] = key.shape;
  const valueSize = value.shape[3];
  const [isGated, isDelta] = choose("update_rule", node.string("update_rule"), {
    linear: [false, false],
    gated: [true, false],
    delta: [false, true],
    gated_delta: [true, true],
  });
  const decayAt = isGated ? gateReader("decay", call.tensor(4), key.shape) : undefined;
  const rateAt = isDelta ? gateReader("beta", call.tensor(5), [batch, heads, length, 1]) : undefined;
  const scale = node.float("scale") || 1 / Math.sqrt(keySize);
  const past = call.optional(3);
  const states = zeros("float64", [batch, heads, keySize, valueSize]);
  requireShape("past_state", past, states.shape);
  if (past) numbersIn(states).set(numbersIn(past));

  const result = zeros(query.type, query.shape.with(3, valueSize));
  for (let token = 0; token * valueSize < value.data.length; token++) {
    const head = Math.floor(token / length);
    const state = numbersIn(states).subarray(head * keySize * valueSize);
    const [keyVector, valueVector] = [vectorAt(key, token), vectorAt(value, token)];
    for (let row = 0; decayAt && row < keySize; row++) {
      const kept = Math.exp(decayAt(token * keySize + row));
      for (let column = 0; column < valueSize; column++) state[row * valueSize + column] *= kept;
    }
    for (let column = 0; column < valueSize; column++) {
      const written = rateAt
        ? rateAt(token) * (valueVector[column] - readState(state, column, valueSize, keyVector))
        : valueVector[column];
      for (let row = 0; row < keySize; row++) state[row * valueSize + column] += keyVector[row] * written;
    }
    for (let member = 0; member < groupSize; member++) {
      const index = (head * groupSize + member) * length + (token % length);
      const [asked, answer] = [vectorAt(query, index), vectorAt(result, index)];
      for (let column = 0; column < valueSize; column++)
        answer[column] = scale * readState(state, column, valueSize, asked);
    }
  }
  return [mergeHeads(result), tensorOf((past ?? query).type, states.shape, numbersIn(states))];
}

function causalConvWithState(call: Call): Tensor[] {
  const [x, weights, bias, past] = [call.tensor(0), call.tensor(1), call.optional(2), call.optional(3)];
  requireRank("the input", x, 3);
  const [batch, channels, length] = x.shape;
  const taps = weights.shape[2] || 1;
  const carried = taps - 1;
  requireShape("the weight", weights, [channels, 1, taps]);
  requireShape("the bias", bias, [channels]);
  requireShape("past_state", past, [batch, channels, carried]);
  const isSwish = choose("activation", call.node.string("activation"), { none: false, silu: true, swish: true });

  const result = zeros(x.type, x.shape);
  const present = zeros(x.type, [batch, channels, carried]);
  const line = numbersIn(zeros("float64", [carried + length]));
  for (let row = 0; row < batch * channels; row++) {
    const channel = row % channels;
    if (past) line.set(numbersIn(past).subarray(row * carried, (row + 1) * carried));
    line.set(numbersIn(x).subarray(row * length, (row + 1) * length), carried);
    for (let time = 0; time < length; time++) {
      let sum = bias ? numbersIn(bias)[channel] : 0;
      for (let tap = 0; tap < taps; tap++) sum += numbersIn(weights)[channel * taps + tap] * line[time + tap];
      result.data[row * length + time] = isSwish ? sum * sigmoid(sum) : sum;
    }
    numbersIn(present).set(line.subarray(length), row * carried);
  }
  return [result, present];
}

export const tokenMixingKernels: KernelTable = {
  RotaryEmbedding: rotaryEmbedding,
  LinearAttention: linearAttention,
  CausalConvWithState: causalConvWithState,
};

import { type ElementType, isFloat } from "../../tensor/element-type.ts";
import { type Datum, isTensor, type Tensor, tensorOf, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable, unsupported } from "../kernel.ts";
import { transposed as permuted } from "../loops/strides.ts";
import { rowMajor, startingAt, transposed } from "./matrix.ts";
import { broadcastOffsets, divideEvenly, numbersIn, requireRank, requireShape, typeAttribute } from "./operands.ts";
import { multiply } from "./product.ts";

const swapMiddleAxes = (tensor: Tensor): Tensor => permuted(tensor, [0, 2, 1, 3]);

/** Turns [batch, length, heads * size] into [batch, heads, length, size]. */
export function splitHeads(name: string, tensor: Tensor, heads: number): Tensor {
  requireRank(name, tensor, 3);
  const [batch, length, hidden] = tensor.shape;
  return swapMiddleAxes({ ...tensor, shape: [batch, length, heads, divideEvenly(`${name} by head`, hidden, heads)] });
}

export function mergeHeads(tensor: Tensor): Tensor {
  const [batch, heads, length, size] = tensor.shape;
  return { ...swapMiddleAxes(tensor), shape: [batch, length, heads * size] };
}

/** Checks that three tensors of rank 4 fit together, and returns how many query heads share a key head. */
export function headGroupSize(query: Tensor, key: Tensor, value: Tensor): number {
  requireRank("the query", query, 4);
  requireRank("the key", key, 4);
  requireRank("the value", value, 4);
  const [, heads, length] = key.shape;
  requireShape("the key", key, [query.shape[0], heads, length, query.shape[3]]);
  requireShape("the value", value, [query.shape[0], heads, length, value.shape[3]]);
  return divideEvenly("query heads by key head", query.shape[1], heads);
}

function appendToCache(past: Tensor | undefined, current: Tensor): Tensor {
  if (!past) return current;
  const [batch, heads, length, size] = current.shape;
  requireShape("the past cache", past, [batch, heads, past.shape[2] ?? 0, size]);
  const result = zeros(current.type, [batch, heads, past.shape[2] + length, size]);
  let position = 0;
  for (let head = 0; position < result.data.length; head++) {
    for (const part of [past, current]) {
      const count = part.shape[2] * size;
      numbersIn(result).set(numbersIn(part).subarray(head * count, (head + 1) * count), position);
      position += count;
    }
  }
  return result;
}

/** The scaled products of queries and keys, in float64. */
function scoresOf(call: Call, query: Tensor, key: Tensor, groupSize: number): Tensor {
  const [batch, heads, queries, size] = query.shape;
  const keys = key.shape[2];
  const scores = zeros("float64", [batch, heads, queries, keys]);
  const data = numbersIn(scores);
  const left = rowMajor(query.data, queries, size);
  const right = transposed(rowMajor(key.data, keys, size));
  for (let head = 0; head * queries * keys < data.length; head++) {
    const keysOfHead = startingAt(right, Math.floor(head / groupSize) * keys * size);
    multiply(startingAt(left, head * queries * size), keysOfHead, data, head * queries * keys);
  }
  const scale = call.node.float("scale", 1 / Math.sqrt(size));
  for (let i = 0; i < data.length; i++) data[i] *= scale;
  return scores;
}

function weighValues(type: ElementType, weights: Tensor, value: Tensor, groupSize: number): Tensor {
  const [batch, heads, queries, keys] = weights.shape;
  const size = value.shape[3];
  const result = zeros(type, [batch, heads, queries, size]);
  const left = rowMajor(weights.data, queries, keys);
  const right = rowMajor(value.data, keys, size);
  for (let head = 0; head * queries * size < result.data.length; head++) {
    const valuesOfHead = startingAt(right, Math.floor(head / groupSize) * keys * size);
    multiply(startingAt(left, head * queries * keys), valuesOfHead, result.data, head * queries * size);
  }
  return result;
}

/** Softmax along the last axis, in place. */
function normalizeRows(scores: Tensor): void {
  const data = numbersIn(scores);
  const keys = scores.shape[3];
  for (let start = 0; start < data.length; start += keys) {
    const end = start + keys;
    let largest = -Infinity;
    for (let i = start; i < end; i++) largest = Math.max(largest, data[i]);
    let sum = 0;
    for (let i = start; i < end; i++) {
      data[i] = Math.exp(data[i] - largest);
      sum += data[i];
    }
    for (let i = start; i < end; i++) data[i] /= sum;
  }
}

/** Adds the mask, the causal limit, the window and the padding to the scores. Returns the rows that are hidden completely. */
function addMasks(call: Call, scores: Tensor, pastLength: number): number[] {
  const [batch, heads, queries, keys] = scores.shape;
  const data = numbersIn(scores);
  const mask = call.optional(3);
  const lengths = call.optional(6);
  requireShape("nonpad_kv_seqlen", lengths, [batch]);
  const isCausal = call.node.int("is_causal") !== 0;
  const [before, after] = ["left_window_size", "right_window_size"].map((name) => {
    const size = call.node.int(name, -1);
    if (size < -1) invalid(`${name} must be -1 or more, not ${size}`);
    return size < 0 ? Infinity : size;
  });
  const maskKeys = mask?.shape.at(-1) ?? 1;
  // From version 24 a short mask is padded; before, it can only be broadcast.
  const padsMask = call.node.opset >= 24 && mask !== undefined && mask.shape.length > 0;
  if (padsMask ? maskKeys > keys : maskKeys !== keys && maskKeys !== 1) {
    invalid(`a mask of shape [${mask?.shape}] does not fit ${keys} keys`);
  }
  const maskRows = broadcastOffsets(mask?.shape.slice(0, -1) ?? [], [batch, heads, queries]);
  const biasAt = (index: number): number => {
    const entry = mask ? Number(mask.data[index]) : 0;
    return mask?.type === "bool" ? (entry ? 0 : -Infinity) : entry;
  };

  const hiddenRows: number[] = [];
  for (let row = 0; row < maskRows.length; row++) {
    const validKeys = lengths ? Number(lengths.data[Math.floor(row / (heads * queries))]) : keys;
    // In a cache that is kept outside the node, the queries are the last valid keys.
    const position = (row % queries) + (lengths && !call.optional(4) ? validKeys - queries : pastLength);
    const end = Math.min(padsMask ? maskKeys : keys, validKeys, position + (isCausal ? 0 : after) + 1);
    let isHidden = true;
    for (let key = 0; key < keys; key++) {
      const bias =
        key >= position - before && key < end ? biasAt(maskRows[row] * maskKeys + (key % maskKeys)) : -Infinity;
      data[row * keys + key] += bias;
      isHidden &&= bias === -Infinity;
    }
    if (isHidden) hiddenRows.push(row);
  }
  return hiddenRows;
}

function attention(call: Call): (Datum | undefined)[] {
  const { node } = call;
  const isPacked = call.tensor(0).shape.length === 3;
  const operand = (index: number, name: string, heads: string): Tensor =>
    isPacked ? splitHeads(name, call.tensor(index), node.int(heads)) : call.tensor(index);
  const query = operand(0, "Q", "q_num_heads");
  const newKey = operand(1, "K", "kv_num_heads");
  const newValue = operand(2, "V", "kv_num_heads");
  const groupSize = headGroupSize(query, newKey, newValue);
  const key = appendToCache(call.optional(4), newKey);
  const value = appendToCache(call.optional(5), newValue);
  if (key.shape[2] !== value.shape[2]) invalid("past_key and past_value must come together, with one length");
  const shownStage = node.int("qk_matmul_output_mode");
  if (shownStage < 0 || shownStage > 3) unsupported(`Attention with qk_matmul_output_mode ${shownStage}`);

  const scores = scoresOf(call, query, key, groupSize);
  const data = numbersIn(scores);
  const keys = key.shape[2];
  let shown: Tensor | undefined;
  const reach = (stage: number): void => {
    if (stage === shownStage && node.outputs[3]) shown = tensorOf(query.type, scores.shape, data);
  };
  reach(0);
  const cap = node.float("softcap");
  if (cap !== 0) for (let i = 0; i < data.length; i++) data[i] = cap * Math.tanh(data[i] / cap);
  reach(1);
  const hiddenRows = addMasks(call, scores, keys - newKey.shape[2]);
  reach(2);
  normalizeRows(scores);
  for (const row of hiddenRows) data.fill(0, row * keys, (row + 1) * keys);
  reach(3);
  const result = weighValues(query.type, scores, value, groupSize);
  return [isPacked ? mergeHeads(result) : result, key, value, shown];
}

function flexAttention(call: Call): Tensor {
  const [query, key, value] = [call.tensor(0), call.tensor(1), call.tensor(2)];
  const groupSize = headGroupSize(query, key, value);
  const declared = typeAttribute(call.node, "softmax_precision") ?? (query.type === "float64" ? "float64" : "float32");
  if (!isFloat(declared)) unsupported(`FlexAttention with a softmax in ${declared}`);
  const modify = (name: string, tensor: Tensor): Tensor => {
    const graph = call.node.get("graph", name);
    if (!graph) return tensor;
    const [result] = call.runGraph(graph, [tensorOf(call.resultType(declared), tensor.shape, numbersIn(tensor))]);
    if (!result || !isTensor(result)) invalid(`${name} must return a tensor`);
    requireShape(`the result of ${name}`, result, tensor.shape);
    return tensorOf("float64", tensor.shape, numbersIn(result));
  };
  const scores = modify("score_mod", scoresOf(call, query, key, groupSize));
  normalizeRows(scores);
  return weighValues(query.type, modify("prob_mod", scores), value, groupSize);
}

export const attentionKernels: KernelTable = { Attention: attention, "ai.onnx.preview.FlexAttention": flexAttention };

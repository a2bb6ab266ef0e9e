import { clamp } from "../../tensor/indices.ts";
import { type NumberArray, numbersOf, type Tensor, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable } from "../kernel.ts";
import { float64Copy } from "../loops/elements.ts";
import { rowMajor, startingAt, transposed } from "./matrix.ts";
import { choose, numbersIn, requireRank, requireShape } from "./operands.ts";
import { multiply } from "./product.ts";
import { type Activation, activationsOf } from "./recurrent-activations.ts";

/** What one direction of a layer gives its cell. */
interface Layer {
  readonly call: Call;
  readonly direction: number;
  readonly size: number;
  readonly activations: readonly Activation[];
  /** Bounds a gate's input by the `clip` attribute. */
  clip(value: number): number;
  /** Has the product of each gate from `gate * size` on, once `recur` has made it. */
  readonly recurred: Float64Array;
  /** Multiplies the recurrence weights of `count` gates by `state`, and adds their bias. */
  recur(gate: number, count: number, state: Float64Array): void;
}

/** Advances `hidden` and `cell` in place. From `at` on, `input` holds every gate's product with the input, with its bias. */
type Step = (input: Float64Array, at: number, hidden: Float64Array, cell: Float64Array) => void;

function simpleCell({ size, activations: [f], clip, recur, recurred }: Layer): Step {
  return (input, at, hidden) => {
    recur(0, 1, hidden);
    for (let i = 0; i < size; i++) hidden[i] = f(clip(input[at + i] + recurred[i]));
  };
}

/** The gates are stored as update, reset, hidden. */
function gruCell({ call, size, activations: [f, g], clip, recur, recurred }: Layer): Step {
  const resetsLast = call.node.int("linear_before_reset", 0) !== 0;
  const openings = new Float64Array(2 * size);
  const resetState = new Float64Array(size);
  return (input, at, hidden) => {
    recur(0, 2, hidden);
    for (let i = 0; i < 2 * size; i++) openings[i] = f(clip(recurred[i] + input[at + i]));
    if (!resetsLast) for (let i = 0; i < size; i++) resetState[i] = hidden[i] * openings[size + i];
    recur(2, 1, resetsLast ? hidden : resetState);
    for (let i = 0; i < size; i++) {
      const reset = resetsLast ? openings[size + i] : 1;
      const candidate = g(clip(input[at + 2 * size + i] + recurred[2 * size + i] * reset));
      hidden[i] = (1 - openings[i]) * candidate + openings[i] * hidden[i];
    }
  };
}

/** The gates are stored as input, output, forget, cell, and the peepholes as the first three. */
function lstmCell({ call, direction, size, activations: [f, g, h], clip, recur, recurred }: Layer): Step {
  const isCoupled = call.node.int("input_forget") !== 0;
  const weights = call.optional(7);
  requireShape("P", weights, [call.tensor(1).shape[0], 3 * size]);
  const peepholes = weights && numbersIn(weights).subarray(direction * 3 * size);
  return (input, at, hidden, cell) => {
    recur(0, 4, hidden);
    const sum = (gate: number, i: number): number => input[at + gate * size + i] + recurred[gate * size + i];
    const opening = (gate: number, i: number): number =>
      f(clip(sum(gate, i) + (peepholes ? peepholes[gate * size + i] * cell[i] : 0)));
    for (let i = 0; i < size; i++) {
      const admitted = opening(0, i);
      cell[i] = (isCoupled ? 1 - admitted : opening(2, i)) * cell[i] + admitted * g(clip(sum(3, i)));
      hidden[i] = opening(1, i) * h(cell[i]);
    }
  };
}

/** The part of the bias input from `start` on, or zeros. */
function biasFrom(call: Call, start: number, length: number): NumberArray {
  const bias = call.optional(3);
  return bias ? numbersIn(bias).subarray(start, start + length) : new Float64Array(length);
}

/** The input weights of one direction times every input vector, plus their bias. */
function projectInputs(call: Call, direction: number): Float64Array {
  const [x, weights] = [call.tensor(0), call.tensor(1)];
  const [, width, features] = weights.shape;
  const vectors = x.shape[0] * x.shape[1];
  const projected = zeros(x.type, [vectors, width]);
  const matrix = startingAt(rowMajor(weights.data, width, features), direction * width * features);
  multiply(rowMajor(x.data, vectors, features), transposed(matrix), projected.data);
  const bias = biasFrom(call, 2 * direction * width, width);
  const sums = float64Copy(projected).data;
  for (let i = 0; i < sums.length; i++) sums[i] += bias[i % width];
  return sums;
}

function layerOf(call: Call, direction: number, activations: readonly Activation[]): Layer {
  const recurrence = call.tensor(2);
  const [, width, size] = recurrence.shape;
  const weights = numbersIn(recurrence).subarray(direction * width * size);
  const bias = biasFrom(call, (2 * direction + 1) * width, width);
  const recurred = new Float64Array(width);
  const limit = call.node.float("clip", Infinity);
  return {
    call,
    direction,
    size,
    activations,
    recurred,
    clip: (value) => clamp(value, -limit, limit),
    // A step is too short to repay the copies of the shared product. Two rows at a time overlap their additions.
    recur(gate, count, state) {
      const last = (gate + count) * size - 1;
      for (let row = gate * size; row <= last; row += 2) {
        const next = Math.min(row + 1, last);
        let sum = 0;
        let nextSum = 0;
        for (let k = 0, at = row * size, nextAt = next * size; k < state.length; k++) {
          sum += state[k] * weights[at + k];
          nextSum += state[k] * weights[nextAt + k];
        }
        recurred[row] = sum + bias[row];
        recurred[next] = nextSum + bias[next];
      }
    },
  };
}

function lengthsOf(call: Call, batch: number, steps: number): number[] {
  const given = call.optional(4);
  requireShape("sequence_lens", given, [batch]);
  const lengths = given ? numbersOf(given) : new Array<number>(batch).fill(steps);
  if (lengths.some((length) => length < 0 || length > steps)) invalid(`sequence_lens must be from 0 to ${steps}`);
  return lengths;
}

function runLayers(call: Call, gates: number, defaults: readonly string[], cellOf: (layer: Layer) => Step): Tensor[] {
  const { node } = call;
  const x = call.tensor(0);
  requireRank("X", x, 3);
  requireRank("R", call.tensor(2), 3);
  const isReversed = choose("direction", node.string("direction"), {
    forward: [false],
    reverse: [true],
    bidirectional: [false, true],
  });
  const directions = isReversed.length;
  const isBatchFirst = node.int("layout", 0) !== 0;
  const [steps, batch] = isBatchFirst ? [x.shape[1], x.shape[0]] : x.shape;
  const size = node.int("hidden_size", call.tensor(2).shape[2]);
  const width = gates * size;
  const stateShape = isBatchFirst ? [batch, directions, size] : [directions, batch, size];
  requireShape("W", call.tensor(1), [directions, width, x.shape[2]]);
  requireShape("R", call.tensor(2), [directions, width, size]);
  requireShape("B", call.optional(3), [directions, 2 * width]);
  const initialStates = [call.optional(5), call.optional(6)];
  for (const state of initialStates) requireShape("the initial state", state, stateShape);

  const history = zeros(x.type, isBatchFirst ? [batch, steps, directions, size] : [steps, directions, batch, size]);
  const finalStates = initialStates.map(() => zeros(x.type, stateShape));
  if (history.data.length === 0) return [history, ...finalStates];
  const lengths = lengthsOf(call, batch, steps);
  const activations = activationsOf(node, defaults, directions);
  for (let direction = 0; direction < directions; direction++) {
    const step = cellOf(layerOf(call, direction, activations[direction]));
    const inputs = projectInputs(call, direction);
    for (const [item, length] of lengths.entries()) {
      // As in ONNX Runtime, an empty sequence ends in zeros and not in its initial state.
      if (length === 0) continue;
      const stateStart = (isBatchFirst ? item * directions + direction : direction * batch + item) * size;
      const states = initialStates.map((state) =>
        state ? new Float64Array(numbersIn(state).subarray(stateStart, stateStart + size)) : new Float64Array(size),
      );
      for (let count = 0; count < length; count++) {
        const time = isReversed[direction] ? length - 1 - count : count;
        const vector = isBatchFirst ? item * steps + time : time * batch + item;
        step(inputs, vector * width, states[0], states[1]);
        const row = isBatchFirst ? vector * directions + direction : (time * directions + direction) * batch + item;
        numbersIn(history).set(states[0], row * size);
      }
      for (let i = 0; i < states.length; i++) numbersIn(finalStates[i]).set(states[i], stateStart);
    }
  }
  return [history, ...finalStates];
}

export const recurrentKernels: KernelTable = {
  RNN: (call) => runLayers(call, 1, ["Tanh"], simpleCell),
  GRU: (call) => runLayers(call, 3, ["Sigmoid", "Tanh"], gruCell),
  LSTM: (call) => runLayers(call, 4, ["Sigmoid", "Tanh", "Tanh"], lstmCell),
};

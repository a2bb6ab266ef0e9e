import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { operatorsWith } from "../../operators/traits.ts";
import { isHalf } from "../../tensor/element-type.ts";
import { zeros } from "../../tensor/tensor.ts";
import { tensorType } from "../../tensor/value-type.ts";
import { choiceOf } from "../functions/choice.ts";
import { loopOver } from "../functions/loop.ts";
import { joined, sizeAt } from "../functions/sizes.ts";
import { type Body, type Condition, type Lowering, lowering } from "../lowering.ts";
import { fixedSizeOf } from "../parameters.ts";
import { reshaped } from "../reshape.ts";
import { constantNumbers, fixedSize, positionsAlong, range, reversed, sizeScalar } from "../shapes.ts";
import { concatenated, entriesAlong } from "./control.ts";
import { type Cell, cellOf } from "./recurrent-cells.ts";
import { fixedSteps, MOST_STEPS, requireFewSteps } from "./unrolling.ts";

/** One direction's way through the sequence. */
interface Pass {
  /** The input product of every step, [steps, batch, gates * size]. */
  readonly products: Value;
  /** Whether each step is within its sequence, [steps, batch, 1]. Undefined if all are. */
  readonly isActive: Value | undefined;
  /** Each is [1, batch, size], or [1, 1, size] for zeros. */
  readonly initial: readonly Value[];
  readonly isReversed: boolean;
  readonly cell: Cell;
}

/** Gives the hidden state of every step, [steps, batch, size], and then the last states. */
type Driver = (op: Primitives, node: Node, pass: Pass) => Value[];

/** A state waits outside its sequence, so a backward pass starts at each sequence's own end. */
const advanced = (op: Primitives, cell: Cell, states: readonly Value[], input: Value, isActive?: Value): Value[] =>
  cell.step(input, states).map((next, i) => (isActive ? op.Where(isActive, next, states[i]) : next));

const unrolled: Driver = (op, node, { products, isActive, initial, isReversed, cell }) => {
  const steps = fixedSizeOf(op, node, products, 0);
  requireFewSteps(node, steps);
  if (steps === 0) {
    const [batch, size] = [sizeAt(op, products, 1), sizeAt(op, initial[0], 2)];
    return [0, 1, 1].map((count) => op.filled(joined(op, [count, batch, size]), 0, op.elementOf(products)));
  }
  const [inputs, flags] = [entriesAlong(op, products, 0, steps), isActive && entriesAlong(op, isActive, 0, steps)];
  const history = new Array<Value>(steps);
  let states = initial;
  for (const time of isReversed ? range(steps).reverse() : range(steps)) {
    states = advanced(op, cell, states, inputs[time], flags?.[time]);
    history[time] = states[0];
  }
  return [concatenated(op, history, 0), ...states];
};

const looped: Driver = (op, _node, { products, isActive, initial, isReversed, cell }) => {
  const inOrder = (data: Value): Value => (isReversed ? reversed(op, data, 0) : data);
  const [inputs, flags] = [inOrder(products), isActive && inOrder(isActive)];
  const [steps, batch, size] = [sizeAt(op, products, 0), sizeAt(op, products, 1), sizeAt(op, initial[0], 2)];
  const count = sizeScalar(op, products, 0);
  const state = tensorType(op.elementOf(products), [1, undefined, typeof size === "number" ? size : undefined]);
  const results = loopOver(op, {
    count,
    condition: op.scalar(1, "bool"),
    initial: initial.map((first) => op.call("Expand", [first, op.ints(joined(op, [1, batch, size]))])),
    types: [...initial, initial[0]].map(() => state),
    step(time, states) {
      const at = (data: Value): Value => op.call("Gather", [data, op.Reshape(time, [1])]);
      const next = advanced(op, cell, states, at(inputs), flags && at(flags));
      return [...next, next[0]];
    },
  });
  const hasSteps = op.Less(op.scalar(0, "int64"), count);
  const last = results.slice(0, -1).map((result) => op.Where(hasSteps, result, op.scalarLike(0, products)));
  return [inOrder(reshaped(op, results[initial.length], [steps, batch, size])), ...last];
};

/** The length of each sequence as [batch, 1], unless all are known to be whole. */
function lengthsOf(op: Primitives, node: Node, steps: number | undefined): Value | undefined {
  const lengths = node.inputs[4];
  if (!lengths || constantNumbers(op.facts, lengths)?.every((length) => length === steps)) return undefined;
  return op.Unsqueeze(op.cast(lengths, "int64"), [1]);
}

const layer =
  (drive: Driver): Body =>
  (op, node) => {
    const type = op.elementOf(node.input(0));
    // Runtimes carry the states of a half-precision layer in float32.
    const wide = isHalf(type) ? "float32" : type;
    const isBatchFirst = node.int("layout") !== 0;
    const swapped = (data: Value): Value => (isBatchFirst ? op.Transpose(data, [1, 0, 2]) : data);
    const x = swapped(op.cast(node.input(0), wide));
    const size = node.get("int", "hidden_size") ?? fixedSizeOf(op, node, node.input(2), 2);
    const way = choiceOf(node, "direction", ["forward", "reverse", "bidirectional"]);
    const count = way === "bidirectional" ? 2 : 1;
    const lengths = lengthsOf(op, node, fixedSize(op.facts, x, 0));
    const isActive = lengths && op.Less(op.Unsqueeze(positionsAlong(op, x, 0), [1, 2]), lengths);
    // As in ONNX Runtime, an empty sequence ends in zeros and not in its initial state.
    const isStarted = lengths && op.Less(op.scalar(0, "int64"), lengths);
    const zeroUnless = (flags: Value | undefined, data: Value): Value =>
      flags ? op.Where(flags, data, op.scalar(0, wide)) : data;

    const passes = range(count).map((index) => {
      const own = (data: Value): Value => op.cast(count === 1 ? data : op.Slice(data, [index], [index + 1], [0]), wide);
      const matrix = (data: Value): Value => op.Transpose(op.Squeeze(own(data), [0]), [1, 0]);
      const [bias, peepholes] = [node.inputs[3], node.inputs[7]].map((data) => data && op.Squeeze(own(data), [0]));
      const biases = bias && op.callMany("Split", [bias], { num_outputs: 2 }, 2);
      const cell = cellOf(op, node, { index, size, recurrence: matrix(node.input(2)), biases, peepholes });
      const initial = (node.is("LSTM") ? [5, 6] : [5]).map((input) =>
        node.inputs[input] ? own(swapped(node.input(input))) : op.constant(zeros(wide, [1, 1, size])),
      );
      const unbiased = op.call("MatMul", [x, matrix(node.input(1))]);
      const products = cell.bias ? op.Add(unbiased, cell.bias) : unbiased;
      const isReversed = way === "reverse" || index === 1;
      const [history, ...last] = drive(op, node, { products, isActive, initial, isReversed, cell });
      return [op.Unsqueeze(zeroUnless(isActive, history), [1]), ...last.map((state) => zeroUnless(isStarted, state))];
    });
    return node.outputs.map((_, i) => {
      const all = concatenated(
        op,
        passes.map((results) => results[i]),
        i === 0 ? 1 : 0,
      );
      return op.cast(i > 0 ? swapped(all) : isBatchFirst ? op.Transpose(all, [2, 0, 1, 3]) : all, type);
    });
  };

const hasManySteps: Condition = {
  text: `a free number of steps, or more than ${MOST_STEPS}`,
  holds: (node, facts) => (fixedSteps(node, facts) ?? Infinity) > MOST_STEPS,
};

export function recurrentLowerings(): Lowering[] {
  const layers = operatorsWith("recurrent");
  return [
    lowering(layers, "step by step", layer(unrolled)),
    // The search does not count the nodes in the body, and a Loop is far slower than the layer's own kernel.
    lowering(layers, "as a Loop", layer(looped), { when: hasManySteps, penalty: 300 }),
  ];
}

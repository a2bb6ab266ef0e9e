import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { type GateActivation, gateActivationsOf } from "../../operators/recurrent.ts";
import { operatorsWith } from "../../operators/traits.ts";
import { range } from "../shapes.ts";
import { clamped, plus, times } from "./operands.ts";

/** One direction of a recurrent layer. Its weights are without the axis of directions. */
export interface Direction {
  readonly index: number;
  readonly size: number;
  /** [size, gates * size] */
  readonly recurrence: Value;
  /** The biases of the input product and of the recurrent one, each [gates * size]. */
  readonly biases: readonly Value[] | undefined;
  /** [3 * size] */
  readonly peepholes: Value | undefined;
}

export interface Cell {
  /** What is added to the input product of all steps at once. */
  readonly bias: Value | undefined;
  /** The next states, the hidden one first, from one step's input product. All are [1, batch, ...]. */
  step(input: Value, states: readonly Value[]): Value[];
}

function activated(op: Primitives, x: Value, { name, alpha, beta }: GateActivation): Value {
  if (name === "affine") return plus(op, times(op, x, Number(alpha)), Number(beta));
  if (name === "scaledtanh") return times(op, op.call("Tanh", [times(op, x, Number(beta))]), Number(alpha));
  const operator =
    operatorsWith("gateActivation").find((known) => known.toLowerCase() === name) ??
    refuse("attribute-range", `the activation ${name} is unknown`, "use one that the operator's definition lists");
  return op.call(operator, [x], { alpha, beta });
}

type Activation = (x: Value) => Value;

/** The first two take the sums of gates, which `clip` bounds. The third takes the cell state, which it does not. */
function activationsOf(op: Primitives, node: Node, { index }: Direction, defaults: readonly string[]): Activation[] {
  const listed = gateActivationsOf(node, defaults).slice(index * defaults.length, (index + 1) * defaults.length);
  if (listed.length < defaults.length)
    refuse("attribute-range", `${node.opType} names too few activations`, `name ${defaults.length} for each direction`);
  const clip = node.get("float", "clip");
  return listed.map(
    (kind, i) => (x) => activated(op, clip === undefined || i === 2 ? x : clamped(op, x, -clip, clip), kind),
  );
}

/** Cuts the last axis into parts of so many gates each. */
const gatesOf = (op: Primitives, data: Value, size: number, widths: readonly number[]): Value[] =>
  op.Split(
    data,
    widths.map((width) => width * size),
    op.rankOf(data) - 1,
    widths.length,
  );

const product = (op: Primitives, state: Value, weights: Value): Value => op.call("MatMul", [state, weights]);

const summed = (op: Primitives, { biases }: Direction): Value | undefined => biases && op.Add(biases[0], biases[1]);

function simpleCell(op: Primitives, node: Node, direction: Direction): Cell {
  const [f] = activationsOf(op, node, direction, ["Tanh"]);
  return {
    bias: summed(op, direction),
    step: (input, [hidden]) => [f(op.Add(input, product(op, hidden, direction.recurrence)))],
  };
}

/** The gates are stored as update, reset, hidden. */
function gruCell(op: Primitives, node: Node, direction: Direction): Cell {
  const [f, g] = activationsOf(op, node, direction, ["Sigmoid", "Tanh"]);
  const { size, recurrence, biases } = direction;
  const resetsLast = node.int("linear_before_reset") !== 0;
  const [ofOpenings, ofCandidate] = gatesOf(op, recurrence, size, [2, 1]);
  return {
    bias: resetsLast ? biases?.[0] : summed(op, direction),
    step(input, [hidden]) {
      const [forOpenings, forCandidate] = gatesOf(op, input, size, [2, 1]);
      const all = product(op, hidden, recurrence);
      const [recurred, unreset] = resetsLast
        ? gatesOf(op, biases ? op.Add(all, biases[1]) : all, size, [2, 1])
        : [product(op, hidden, ofOpenings), hidden];
      const [update, reset] = gatesOf(op, f(op.Add(forOpenings, recurred)), size, [1, 1]);
      const remembered = op.Mul(reset, unreset);
      const candidate = g(op.Add(forCandidate, resetsLast ? remembered : product(op, remembered, ofCandidate)));
      return [op.Add(op.Mul(op.Sub(op.scalarLike(1, update), update), candidate), op.Mul(update, hidden))];
    },
  };
}

/** The gates are stored as input, output, forget, cell, and the peepholes as the first three. */
function lstmCell(op: Primitives, node: Node, direction: Direction): Cell {
  const [f, g, h] = activationsOf(op, node, direction, ["Sigmoid", "Tanh", "Tanh"]);
  const { size, recurrence } = direction;
  const peepholes = direction.peepholes && gatesOf(op, direction.peepholes, size, [1, 1, 1]);
  const [INPUT, OUTPUT, FORGET] = range(3);
  return {
    bias: summed(op, direction),
    step(input, [hidden, cell]) {
      const [sums, candidate] = gatesOf(op, op.Add(input, product(op, hidden, recurrence)), size, [3, 1]);
      // Without peepholes, one activation serves three gates.
      const gates = gatesOf(op, peepholes ? sums : f(sums), size, [1, 1, 1]);
      const opening = (gate: number, state: Value): Value =>
        peepholes ? f(op.Add(gates[gate], op.Mul(peepholes[gate], state))) : gates[gate];
      const admitted = opening(INPUT, cell);
      const kept =
        node.int("input_forget") === 0 ? opening(FORGET, cell) : op.Sub(op.scalarLike(1, admitted), admitted);
      const next = op.Add(op.Mul(kept, cell), op.Mul(admitted, g(candidate)));
      return [op.Mul(opening(OUTPUT, next), h(next)), next];
    },
  };
}

export const cellOf = (op: Primitives, node: Node, direction: Direction): Cell =>
  (node.is("LSTM") ? lstmCell : node.is("GRU") ? gruCell : simpleCell)(op, node, direction);

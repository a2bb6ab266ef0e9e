import type { Facts } from "../../graph/facts.ts";
import { Node, trimmedPorts } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { parameterAt } from "../../schema/signature.ts";
import { bitsOf, elementTypeOfCode, isFloat, isInteger } from "../../tensor/element-type.ts";
import { numbersOf, type Tensor, tensorOf } from "../../tensor/tensor.ts";
import { ANY_OPERATOR, type Body, type Condition, type Lowering, onTypes } from "../lowering.ts";
import { clamped, operandsOf } from "../primitives/operands.ts";
import { restate } from "../versions/adapter.ts";
import { isRestatable } from "./attributes.ts";
import { form, IN_PLACE, OPERAND_OBJECTIONS } from "./form.ts";

/** From here on Tanh is 1 in float64 too. A kernel that takes the exponential overflows only much later. */
const TANH_SATURATION = 20;

/** The node with those inputs replaced that pass a test, for the nodes that have any. */
function withInputs(
  name: string,
  text: string,
  test: (input: Value, facts: Facts) => boolean,
  replace: (op: Primitives, input: Value) => Value,
  options: Partial<Lowering>,
): Lowering {
  const holds: Condition["holds"] = (node, facts) =>
    isRestatable(node) && !node.is("Identity") && node.inputs.some((input) => input && test(input, facts));
  const build: Body = (op, node) =>
    restate(
      op,
      node,
      node.inputs.map((input) => (input && test(input, op.facts) ? replace(op, input) : input)),
    );
  return form(ANY_OPERATOR, name, { text, holds }, build, { ...IN_PLACE, isEvident: true, ...options });
}

const castFromFloats = (op: Primitives, flags: Tensor): Value =>
  op.call("Cast", [op.constant(tensorOf("float32", flags.shape, numbersOf(flags)))], { to: "bool" });

/** Only the model's own nodes know who reads them. The outputs of a BatchNormalization tell whether it trains. */
const isUnused = (node: Node, index: number): boolean =>
  node.graph !== undefined &&
  node.outputs[index]?.useCount === 0 &&
  parameterAt(node.signature?.outputs ?? [], index)?.arity === "optional" &&
  !node.is("BatchNormalization");

const withoutUnusedOutputs: Body = (op, node) => {
  const outputs = trimmedPorts(node.outputs.map((output, i) => (isUnused(node, i) ? undefined : output)));
  return restate(op, new Node(node.operator, node.inputs, outputs, node.attributes));
};

const inPairs: Body = (op, node) => {
  const join = (parts: readonly Value[]): Value => {
    if (parts.length === 1) return parts[0];
    const halves = [parts.slice(0, parts.length >> 1), parts.slice(parts.length >> 1)];
    return restate(op, node, halves.map(join))[0] as Value;
  };
  return join(operandsOf(node));
};

const CASTS_FLOAT_TO_INTEGER: Condition = {
  text: "a float to an integer",
  holds(node, facts) {
    const [from, to] = [facts.element(node.input(0)), elementTypeOfCode(node.int("to"))];
    return from !== undefined && to !== undefined && isFloat(from) && isInteger(to) && bitsOf(to) >= 8;
  },
};

/** A Cast drops the fraction, so a negative number is rounded up first. */
const castAfterFloor: Body = (op, node) => {
  const [x, zero] = [node.input(0), op.scalarLike(0, node.input(0))];
  const raised = op.Add(op.call("Max", [x, zero]), op.call("Ceil", [op.call("Min", [x, zero])]));
  return op.call("Cast", [op.call("Floor", [raised])], { to: node.int("to") });
};

/** Forms that change where a node's inputs come from and where its outputs go. */
export function operandForms(): Lowering[] {
  const onOperands = { ...IN_PLACE, remedies: OPERAND_OBJECTIONS };
  return [
    withInputs(
      "with its constant inputs stored",
      "a small input that is computed from constants or fixed sizes",
      (input, facts) => !facts.stored(input) && facts.constant(input) !== undefined,
      (op, input) => op.constant(op.facts.constant(input) as Tensor),
      {},
    ),
    form("Cast", "after a Floor", CASTS_FLOAT_TO_INTEGER, castAfterFloor, { remedies: ["target-fault"] }),
    form(
      "Tanh",
      "after a Clip",
      onTypes("floats", isFloat),
      (op, node) => op.call("Tanh", [clamped(op, node.input(0), -TANH_SATURATION, TANH_SATURATION)]),
      { remedies: ["target-fault"] },
    ),
    form(
      ANY_OPERATOR,
      "without its unused outputs",
      {
        text: "an optional output that nothing reads",
        holds: (node) => isRestatable(node) && node.outputs.some((_, i) => isUnused(node, i)),
      },
      withoutUnusedOutputs,
      { ...onOperands, isEvident: true },
    ),
    form(
      ANY_OPERATOR,
      "without empty inputs at the end",
      {
        text: "a last input with an empty name",
        holds: (node) => isRestatable(node) && node.inputs.length > 0 && !node.inputs.at(-1),
      },
      (op, node) => restate(op, node, trimmedPorts(node.inputs)),
      { ...onOperands, isEvident: true },
    ),
    // An Identity hides a node from a runtime's own fusion of it with its neighbours.
    withInputs(
      "after an Identity",
      "an input that is not stored",
      (input, facts) => !facts.stored(input) && !facts.constant(input),
      (op, input) => op.call("Identity", [input]),
      onOperands,
    ),
    form(
      ANY_OPERATOR,
      "before an Identity",
      { text: "any node without subgraphs", holds: (node) => isRestatable(node) && !node.is("Identity") },
      (op, node) => restate(op, node).map((output) => output && op.call("Identity", [output])),
      { ...onOperands, isEvident: true },
    ),
    withInputs(
      "with stored booleans as a Cast of floats",
      "a stored boolean input",
      (input, facts) => facts.element(input) === "bool" && facts.stored(input) !== undefined,
      (op, input) => castFromFloats(op, op.facts.stored(input)?.read() as Tensor),
      {},
    ),
    form(
      "Constant",
      "as a Cast of float32",
      onTypes("booleans", (type) => type === "bool"),
      (op, node) => castFromFloats(op, node.require("tensor", "value").read()),
      IN_PLACE,
    ),
    form(
      ["Concat", "Max", "Min"],
      "two inputs at a time",
      { text: "more than two inputs", holds: (node) => node.inputs.length > 2 },
      inPairs,
      onOperands,
    ),
  ];
}

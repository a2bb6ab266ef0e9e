import { Copier } from "../../graph/copy.ts";
import type { Facts } from "../../graph/facts.ts";
import { capturesOf } from "../../graph/graph.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { tensorType, type ValueType } from "../../tensor/value-type.ts";
import type { Finder, Operands } from "../proposal.ts";
import { producerOf } from "../view/operators.ts";

/** Makes the step of a loop over a sequence the body of a SequenceMap. */
function mappedOperands(op: Primitives, loop: Node, sequence: Value, facts: Facts): Operands {
  const step = loop.require("graph", "body");
  const captures = capturesOf(loop);
  const items = step.nodes().filter((node) => node.is("SequenceAt") && node.inputs[1] === step.inputs[0]);
  const isTensor = (value: Value): boolean => facts.type(value)?.kind === "tensor" && !facts.constant(value);
  const inputs = [...new Set([sequence, ...items.map((node) => node.input(0)), ...captures.filter(isTensor)])];
  const typeInBody = (value: Value): ValueType | undefined => {
    const type = facts.type(value);
    return type?.kind === "sequence" ? type.item : type;
  };
  const results = step.outputs.slice(1).map((output) => producerOf(output, "SequenceInsert")?.inputs[1] ?? output);
  const fill = (parameters: Value[]): Value[] => {
    const copier = new Copier();
    for (const [i, input] of inputs.entries()) copier.twins.set(input, parameters[i]);
    for (const node of step.nodes()) {
      const [output] = node.outputs;
      if (output && items.includes(node)) copier.twins.set(output, copier.twinOf(node.inputs[0]));
      else op.adopt(copier.node(node));
    }
    return results.map((result) => copier.twinOf(result) ?? result);
  };
  const resultTypes = results.map((result) => facts.type(result) ?? tensorType(op.elementOf(result)));
  return { inputs, settings: { body: op.subgraph("body", inputs.map(typeInBody), fill, resultTypes) } };
}

/** Whether the step reads nothing that changes from one iteration to the next, but for the items. */
function isIndependent(loop: Node): boolean {
  const step = loop.require("graph", "body");
  const [index, ...carried] = step.inputs;
  const endsStep = (node: Node): boolean => node.outputs.every((output) => output?.users.length === 0);
  return (
    step.initializers.length === 0 &&
    index?.users.every((user) => user.is("SequenceAt") && !step.inputs.includes(user.input(0))) &&
    carried.every((value) => value.users.every((user) => user.inputs[1] !== value && endsStep(user)))
  );
}

export const sequenceMap: Finder = {
  opType: "SequenceMap",
  signs: ["SequenceLength"],
  proposer: (facts) => ({
    roots: ["Loop"],
    propose(output, core) {
      const sequence = producerOf(core.inputs[0], "SequenceLength")?.input(0);
      if (!sequence || output.producer !== core || !isIndependent(core)) return [];
      return [{ outputs: core.outputs, anchor: core, operands: (op) => mappedOperands(op, core, sequence, facts) }];
    },
  }),
};

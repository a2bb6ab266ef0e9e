import { refuse } from "../../diagnostics/error.ts";
import type { Builder, Settings } from "../../graph/builder.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import { tensorType } from "../../tensor/value-type.ts";
import { operandsOf } from "../primitives/operands.ts";
import type { Definition } from "./definition.ts";
import { inlineGraph } from "./inline.ts";
import { loopOver } from "./loop.ts";

function isSequence(op: Primitives, value: Value): boolean {
  const type =
    op.facts.type(value) ??
    refuse("unknown-type", "an input may be a sequence or a tensor", "declare its type in the model's value_info");
  return type.kind === "sequence";
}

function exampleSettings(builder: Builder, element: ElementType): Settings {
  const type = tensorType(element, [3]);
  const join = (parts: Value[]): Value[] => [builder.call("Concat", parts, { axis: 0 })];
  return { body: builder.subgraph("body", [type, type], join, [tensorType(element, [6])]) };
}

export const sequenceMap: Definition = {
  opType: "SequenceMap",
  example: { inputs: [{ shape: [3], isSequence: true }, { shape: [3] }], settings: exampleSettings },
  documented(op, node) {
    const body = node.require("graph", "body");
    const inputs = operandsOf(node);
    const elements = body.outputs.map((output) => op.elementOf(output));
    return loopOver(op, {
      count: op.call("SequenceLength", [node.input(0)]),
      condition: op.scalar(1, "bool"),
      initial: elements.map((dtype) => op.call("SequenceEmpty", [], { dtype })),
      types: elements.map((element) => ({ kind: "sequence", item: tensorType(element) })),
      step(index, sequences) {
        const items = inputs.map((input, i) =>
          i === 0 || isSequence(op, input) ? op.call("SequenceAt", [input, index]) : input,
        );
        const results = inlineGraph(op, body, items, node.outputs.length);
        return results.map((result, i) => op.call("SequenceInsert", [sequences[i], result]));
      },
    });
  },
};

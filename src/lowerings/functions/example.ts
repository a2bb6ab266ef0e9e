import { Builder } from "../../graph/builder.ts";
import { type Node, operatorOf } from "../../graph/node.ts";
import { Value } from "../../graph/value.ts";
import { LATEST_OPSET } from "../../schema/signature.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import { storeTensor } from "../../tensor/stored-tensor.ts";
import { tensorOf } from "../../tensor/tensor.ts";
import { tensorType } from "../../tensor/value-type.ts";
import type { Definition, ExampleInput } from "./definition.ts";

function exampleValue(name: string, input: ExampleInput, defaultElement: ElementType): Value {
  const { shape, element = defaultElement, contents, isSequence } = input;
  const value = new Value(name);
  const type = tensorType(element, shape);
  value.declared = isSequence ? { kind: "sequence", item: type } : type;
  if (contents) value.initializer = storeTensor(tensorOf(element, shape, contents));
  else value.isInput = true;
  return value;
}

/**
 * A node in no graph, whose values are named after the operator's parameters. `opset` is a version of the operator's
 * own domain, and has the operator.
 */
export function exampleNode(
  { opType, domain, example }: Definition,
  opset: number,
  element: ElementType = "float32",
): Node {
  const builder = new Builder(domain ? LATEST_OPSET : opset);
  const operator = operatorOf(opType, opset, domain);
  const { inputs: parameters = [], outputs: results = [], minOutputs = 1, attributes } = operator.signature ?? {};
  const inputs = example.inputs
    .slice(0, parameters.length)
    .map((input, i) => input && exampleValue(parameters[i].name, input, element));
  const outputs = results.slice(0, example.outputCount ?? minOutputs).map(({ name }) => new Value(name));
  const settings = typeof example.settings === "function" ? example.settings(builder, element) : example.settings;
  const known = Object.entries(settings ?? {}).filter(([name]) => attributes?.has(name));
  return builder.add(opType, inputs, outputs, Object.fromEntries(known), operator);
}

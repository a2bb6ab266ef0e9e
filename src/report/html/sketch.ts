import type { Fragment } from "../../graph/builder.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Node, Ports } from "../../graph/node.ts";
import { attributeText } from "../../graph/text.ts";
import type { Value } from "../../graph/value.ts";
import { opIdOf } from "../../schema/signature.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { hasRepeats } from "../../tensor/indices.ts";
import { typeText } from "../../tensor/value-type.ts";

const LONGEST_INLINE_CONSTANT = 6;

export interface Box {
  readonly kind: "value" | "operator";
  readonly title: string;
  readonly details: readonly string[];
}

/** A fragment as boxes and arrows, before layout. Arrows hold indices of boxes. */
export interface Sketch {
  readonly boxes: readonly Box[];
  readonly arrows: readonly (readonly [from: number, to: number])[];
}

/** Small constants are written into the nodes that read them, which halves most drawings. */
function constantText(value: Value, facts: Facts): string | undefined {
  const tensor = facts.constant(value);
  if (!tensor || tensor.data.length > LONGEST_INLINE_CONSTANT) return undefined;
  const items = Array.from<number | bigint | string>(tensor.data).map((item) =>
    isFloat(tensor.type) ? String(Number(Number(item).toPrecision(6))) : String(item),
  );
  return tensor.shape.length === 0 ? items[0] : `[${items.join(", ")}]`;
}

function operatorBox(node: Node, constants: readonly (string | undefined)[]): Box {
  const operands = node.inputs.map((input, i) => constants[i] ?? (input ? "•" : "–"));
  const attributes = node.attributes.map((attribute) => `${attribute.name} = ${attributeText(attribute, {})}`);

  return {
    kind: "operator",
    title: opIdOf(node.domain, node.opType),
    details: [
      ...(hasRepeats(node.inputs) || constants.some(Boolean) ? [`(${operands.join(", ")})`] : []),
      ...attributes,
    ],
  };
}

/** `ends` are the outputs as the model names them; the new nodes' own have no names yet. */
export function sketchOf({ nodes, outputs }: Fragment, ends: Ports, facts: Facts): Sketch {
  const boxes: Box[] = [];
  const arrows: [number, number][] = [];
  const sources = new Map<Value, number>();
  const addValue = (value: Value, unnamed: string): number => {
    const type = facts.type(value);
    return boxes.push({ kind: "value", title: value.name || unnamed, details: type ? [typeText(type)] : [] }) - 1;
  };
  const connect = (value: Value, to: number): void => {
    const from = sources.get(value) ?? addValue(value, value.initializer ? "constant" : "input");
    sources.set(value, from);
    arrows.push([from, to]);
  };
  for (const node of nodes) {
    const [first] = node.outputs;
    if (node.is("Constant") && first && !outputs.includes(first) && constantText(first, facts)) continue;
    const constants = node.inputs.map((input) =>
      input && !sources.has(input) ? constantText(input, facts) : undefined,
    );
    const box = boxes.push(operatorBox(node, constants)) - 1;
    for (const [i, input] of node.inputs.entries()) if (input && !constants[i]) connect(input, box);
    for (const output of node.outputs) if (output) sources.set(output, box);
  }
  for (const [i, output] of outputs.entries()) if (output) connect(output, addValue(ends[i] ?? output, "output"));
  return { boxes, arrows };
}

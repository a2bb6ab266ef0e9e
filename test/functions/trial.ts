import type { Node } from "../../src/graph/node.ts";
import { Primitives } from "../../src/graph/primitives.ts";
import type { Value } from "../../src/graph/value.ts";
import { Inference } from "../../src/infer/inference.ts";
import { correctionFor, type Definition } from "../../src/lowerings/functions/definition.ts";
import { exampleNode } from "../../src/lowerings/functions/example.ts";
import type { Body } from "../../src/lowerings/lowering.ts";
import { acceptsElement, LATEST_OPSET, versionsOf } from "../../src/schema/signature.ts";
import { bitsOf, ELEMENT_TYPES, type ElementType, isFloat, isUnsigned } from "../../src/tensor/element-type.ts";
import { type Datum, isSequence, isTensor, numbersOf, sizeOf, type Tensor, tensorOf } from "../../src/tensor/tensor.ts";
import { asTensorType, tensorType } from "../../src/tensor/value-type.ts";
import { Random } from "./random.ts";
import { SAMPLERS, type SampleInput } from "./samples.ts";
import { SEQUENCE_SAMPLERS } from "./sequence-samples.ts";

/** How much the model declares of each input's shape. */
export type Knowledge = "static" | "symbolic" | "no rank";

export interface Trial {
  readonly title: string;
  readonly round: number;
  readonly node: Node;
  /** Of the default domain. */
  readonly opset: number;
  readonly element: ElementType;
  readonly feeds: Map<Value, Datum>;
}

/** The first and the last opset of each version, each with the version's types of 8 bits or more. */
export function variantsOf({ opType, domain }: Definition): { opset: number; element: ElementType }[] {
  const versions = versionsOf(opType, domain);
  return versions.flatMap(({ since, inputs }, i) => {
    const last = domain ? since : (versions[i + 1]?.since ?? LATEST_OPSET + 1) - 1;
    const elements = ELEMENT_TYPES.filter(
      (type) =>
        bitsOf(type) >= 8 &&
        !/complex|float8/.test(type) &&
        (opType === "SequenceMap" ? type === "float32" : acceptsElement(inputs[0], type)),
    );
    return [...new Set([since, last])].flatMap((opset) => elements.map((element) => ({ opset, element })));
  });
}

function randomTensor(random: Random, { shape, range, fed }: SampleInput, type: ElementType): Tensor {
  const [low, high] = type === "bool" ? [0, 2] : (range ?? (isUnsigned(type) ? [0, 5] : [-4, 4]));
  const draw = (): number => (isFloat(type) ? random.between(low, high) : Math.floor(random.between(low, high)));
  return tensorOf(type, shape, fed ?? Array.from({ length: sizeOf(shape) }, draw));
}

export function trialOf(
  definition: Definition,
  opset: number,
  element: ElementType,
  knowledge: Knowledge,
  round = 0,
): Trial {
  const { opType, domain } = definition;
  const title = `${opType}-${opset} ${element} ${knowledge} ${round}`;
  const random = new Random(title);
  const sample = (SAMPLERS[opType] ?? SEQUENCE_SAMPLERS[opType])(random, opset, element);
  const node = exampleNode({ ...definition, example: sample }, opset, element);
  const feeds = new Map<Value, Datum>();
  for (const [i, value] of node.inputs.entries()) {
    const input = sample.inputs[i];
    if (!value?.isInput || !input) continue;
    const tensor = (): Tensor => randomTensor(random, input, input.element ?? element);
    feeds.set(value, input.isSequence ? { items: [tensor(), tensor()] } : tensor());
    const declared = asTensorType(value.declared);
    const isParameter = input.fed !== undefined && input.shape.length < 2 && declared?.element?.startsWith("int");
    if (!declared || isParameter || knowledge === "static") continue;
    const symbols = declared.shape?.map((_, axis) => `${value.name}_${axis}`);
    value.declared = tensorType(declared.element, knowledge === "symbolic" ? symbols : undefined);
  }
  return { title, round, node, opset: domain ? LATEST_OPSET : opset, element, feeds };
}

/** The body that `expand` writes unless it is asked for the documented one. */
export const defaultBody = (definition: Definition, { node, opset }: Pick<Trial, "node" | "opset">): Body =>
  correctionFor(definition, new Primitives(opset, new Inference()), node)?.body ?? definition.documented;

const TOLERANCES: Partial<Record<ElementType, number>> = {
  float16: 2e-2,
  bfloat16: 1.5e-1,
  float32: 1e-5,
  float64: 1e-6,
};

/** The first difference, or undefined. `coarsest` is a type that the computation went through. */
export function difference(actual: Datum, expected: Datum, coarsest: ElementType): string | undefined {
  if (isSequence(actual) && isSequence(expected) && actual.items.length === expected.items.length) {
    return actual.items.map((item, i) => difference(item, expected.items[i], coarsest)).find(Boolean);
  }
  if (!isTensor(actual) || !isTensor(expected)) return "the containers differ";
  const [got, wanted] = [actual, expected].map(({ type, shape }) => `${type}[${shape}]`);
  if (got !== wanted) return `${got} for ${wanted}`;
  const tolerance = isFloat(expected.type) ? Math.max(TOLERANCES[expected.type] ?? 0, TOLERANCES[coarsest] ?? 0) : 0;
  const [a, b] = [numbersOf(actual), numbersOf(expected)];
  const at = a.findIndex(
    (value, i) =>
      !Object.is(value, b[i]) &&
      !(Math.abs(value - b[i]) <= tolerance * Math.max(1, Math.min(Math.abs(value), Math.abs(b[i])))),
  );
  return at < 0 ? undefined : `${a[at]} for ${b[at]} at ${at}`;
}

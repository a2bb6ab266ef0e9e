import type { Fragment } from "../../graph/builder.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import { asPorts } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import type { Definition, ExampleInput } from "../../lowerings/functions/definition.ts";
import { exampleNode } from "../../lowerings/functions/example.ts";
import { acceptsElement, LATEST_OPSET, type Signature, signatureOf } from "../../schema/signature.ts";
import { formsOf, spellOut } from "../forms.ts";
import type { Expression } from "../view/expression.ts";
import { innermost, isPassThrough } from "../view/operators.ts";
import { type Approach, arithmeticBehind, CLAMP, dataInputsOf, isArithmetic, kindOf } from "./anchors.ts";
import { LooseView } from "./loose-view.ts";
import type { Variation } from "./recipe.ts";

/** One form of an operator, traced on an example node. */
export interface Pattern {
  /** Its float attributes are sentinels, by which they are found again among the numbers of the expression. */
  readonly example: Node;
  readonly variation: Variation;
  readonly expression: Expression;
  /** The kind of the node that computes the result, behind any pass-through nodes. */
  readonly rootKind: string;
  readonly approach: Approach;
  readonly anchorKinds: readonly string[];
  readonly wrapsInput: boolean;
  readonly wrapsResult: boolean;
}

/** Exact in float16, and unlike any constant of a body, or any product or quotient of two. */
const SENTINELS = [371 / 1024, 877 / 512];

const UNIT: ExampleInput = { shape: [], contents: [1] };

function exampleOf(definition: Definition, { settings, element, without, unit }: Variation): Node {
  const { opType, example } = definition;
  const signature = signatureOf(opType, LATEST_OPSET) as Signature;
  const floats = [...signature.attributes.values()].filter(({ kind }) => kind === "float");
  const sentinels = Object.fromEntries(floats.map(({ name }, i) => [name, SENTINELS[i]]));
  const varied = {
    inputs: example.inputs.map((input, i) => (i === unit ? UNIT : without?.includes(i) ? undefined : input)),
    settings: { ...example.settings, ...sentinels, ...settings },
  };
  const usual = acceptsElement(signature.inputs[0], "float16") ? "float16" : "float32";
  return exampleNode({ ...definition, example: varied }, LATEST_OPSET, element ?? usual);
}

/** The shortest path of anchors to the input; one that ends directly at it, if there is any. */
function approachOf(result: Value, input: Value, nodes: readonly Node[]): Approach {
  const reads = (node: Node): boolean => dataInputsOf(node).some((value) => value && innermost(value) === input);
  const isShared = nodes.filter((node) => !isPassThrough(node) && reads(node)).length > 1;
  const steps = [{ path: [] as string[], behind: arithmeticBehind([result]) }];
  for (const { path, behind } of steps) {
    for (const { producer } of behind) {
      if (!producer || !nodes.includes(producer) || isArithmetic(kindOf(producer))) continue;
      const longer = [...path, kindOf(producer)];
      if (reads(producer)) return { path: longer, isDirect: true, isShared };
      steps.push({ path: longer, behind: arithmeticBehind(dataInputsOf(producer)) });
    }
  }
  const path = steps.find((step) => step.path.length > 0 && step.behind.includes(input))?.path ?? [CLAMP];
  return { path, isDirect: false, isShared };
}

function patternOf({ outputs }: Fragment, example: Node, variation: Variation, facts: Facts): Pattern {
  const [input, result] = [example.input(0), outputs[0] as Value];
  const view = new LooseView(facts, input, { hasWeights: true });
  const expression = view.expressionOf(result);
  return {
    example,
    variation,
    expression,
    rootKind: kindOf(innermost(result).producer),
    approach: approachOf(result, input, view.nodes),
    anchorKinds: view.nodes.map(kindOf),
    wrapsInput: view.nodes.some((node) => isPassThrough(node) && node.inputs[0] === input),
    wrapsResult: isPassThrough(result.producer),
  };
}

export function patternsOf(definition: Definition, variations: readonly Variation[], facts: Facts): Pattern[] {
  return variations.flatMap((variation) => {
    const example = exampleOf(definition, variation);
    const spelled = spellOut(formsOf(definition.opType), LATEST_OPSET, facts, (op, form) => asPorts(form(op, example)));
    return Array.from(spelled, ({ fragment }) => patternOf(fragment, example, variation, facts));
  });
}

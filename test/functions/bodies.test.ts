import { describe, expect, it } from "vitest";
import { OnnxFnError } from "../../src/diagnostics/error.ts";
import { evaluateNodes } from "../../src/evaluate/interpreter.ts";
import type { Node } from "../../src/graph/node.ts";
import { Primitives } from "../../src/graph/primitives.ts";
import { nodeText } from "../../src/graph/text.ts";
import { Inference } from "../../src/infer/inference.ts";
import { DEFINITIONS, definitionOf } from "../../src/lowerings/functions/index.ts";
import type { Body } from "../../src/lowerings/lowering.ts";
import { traitsOf } from "../../src/operators/traits.ts";
import {
  acceptsElement,
  FUNCTION_OPERATORS,
  LATEST_OPSET,
  operatorsOf,
  parameterAt,
} from "../../src/schema/signature.ts";
import { bitsOf, isBigInteger } from "../../src/tensor/element-type.ts";
import { numbersOf, type Tensor } from "../../src/tensor/tensor.ts";
import { asTensorType } from "../../src/tensor/value-type.ts";
import { verifyRewrite } from "../../src/verify/rewrite.ts";
import { defaultBody, difference, type Knowledge, type Trial, trialOf, variantsOf } from "./trial.ts";

const ROUNDS = 3;

/** Why a node of a body is invalid or untidy. */
function flawOf(node: Node, facts: Inference): string | undefined {
  const refused = node.inputs.find((input, i) => {
    const parameter = parameterAt(node.signature?.inputs ?? [], i);
    const element = input && facts.element(input);
    return parameter && element && !acceptsElement(parameter, element);
  });
  if (refused) return `${node.opType} does not take ${facts.element(refused)}`;
  const [result] = node.outputs;
  if (node.is("Cast") && result && facts.element(node.input(0)) === facts.element(result)) return "a Cast does nothing";
  return facts.contradictions(node)[0]?.message;
}

function faultOf(body: Body, { node, opset, element, feeds }: Trial, verifies: boolean): string | undefined {
  const facts = new Inference();
  const op = new Primitives(opset, facts);
  const outputs = node.outputs.filter((output) => output !== undefined);
  const results = [body(op, node)]
    .flat()
    .slice(0, outputs.length)
    .filter((result) => result !== undefined);
  const { nodes } = op.finish(results);
  const flaw = nodes.map((written) => flawOf(written, facts)).find(Boolean);
  if (flaw) return flaw;
  const verdict =
    verifies &&
    verifyRewrite({
      before: { opset, nodes: [node], outputs },
      after: { opset, nodes, outputs: results },
      facts,
    });
  if (verdict && verdict.outcome !== "equivalent") return `${verdict.outcome}: ${verdict.reason}`;
  const actual = evaluateNodes(nodes, feeds, results);
  return evaluateNodes([node], feeds, outputs)
    .map((expected, i) => difference(actual[i], expected, element))
    .find(Boolean);
}

/** What cannot be written without some of the shapes. */
const MAY_REFUSE: Record<Knowledge, readonly string[]> = {
  static: [],
  symbolic: ["AffineGrid", "CausalConvWithState"],
  "no rank": ["AffineGrid", "Attention", "CausalConvWithState", "LogSoftmax", "PRelu", "RotaryEmbedding", "Softmax"],
};

function reportOf(body: Body, trial: Trial, knowledge: Knowledge): string[] {
  const line = (fault: string): string => `${trial.title}: ${fault} in ${nodeText(trial.node)}`;
  try {
    // Verifying a 16-bit type tries all of its values, which is too slow to repeat.
    const isRepeat =
      trial.round > 0 || (bitsOf(trial.element) === 16 && (trial.opset < LATEST_OPSET || knowledge !== "static"));
    const fault = faultOf(body, trial, !isRepeat);
    return fault ? [line(fault)] : [];
  } catch (error) {
    if (!(error instanceof OnnxFnError)) throw error;
    if (error.code === "operator-too-new" && trial.opset < 6 && isBigInteger(trial.element)) return [];
    // Before opset 5, Reshape takes only floats and a constant shape.
    if (error.message.endsWith("needs opset 5") && trial.opset < 5) return [];
    if (error.code === "dynamic-parameter" && trial.opset < 5 && knowledge !== "static") return [];
    const lacksShape = ["unknown-rank", "unknown-size", "dynamic-parameter"].includes(error.code);
    return lacksShape && MAY_REFUSE[knowledge].includes(trial.node.opType) ? [] : [line(error.message)];
  }
}

describe("the definitions", () => {
  it("cover every function operator of the standard, and no other", () => {
    expect(DEFINITIONS.map(({ opType }) => opType).sort()).toEqual([...FUNCTION_OPERATORS].sort());
    expect(operatorsOf("").filter((id) => traitsOf(id).buildingBlock && !definitionOf(id))).toEqual([]);
  });
});

describe.each(DEFINITIONS)("$opType", (definition) => {
  it.each(["static", "symbolic", "no rank"] as const)("equals its kernel at each version and type: %s", (knowledge) => {
    const trials = variantsOf(definition).flatMap(({ opset, element }) =>
      Array.from({ length: ROUNDS }, (_, round) => trialOf(definition, opset, element, knowledge, round)),
    );
    expect(trials.length).toBeGreaterThan(0);
    expect(trials.flatMap((trial) => reportOf(defaultBody(definition, trial), trial, knowledge)).join("\n")).toBe("");
  });
});

/** The documented bodies that are wrong even for a typical node; the corrections' tests cover the other faults. */
const WRONG_FOR_ANY_DATA = ["Bernoulli"];

function isTypical({ node, feeds }: Trial): boolean {
  const [data, scale] = node.inputs.map((input) => (input && asTensorType(input.declared)?.shape) ?? []);
  if (node.is("Celu")) return node.float("alpha") > 0 && data.length > 0;
  if (node.is("LayerNormalization")) return String(scale) === String(data.slice(node.int("axis")));
  if (node.is("DynamicQuantizeLinear")) return numbersOf(feeds.get(node.input(0)) as Tensor).some(Boolean);
  return true;
}

describe("the documented body", () => {
  const definitions = DEFINITIONS.filter(({ opType, corrected }) => corrected && !WRONG_FOR_ANY_DATA.includes(opType));

  it.each(definitions)("of $opType equals its kernel on typical nodes", (definition) => {
    const trials = variantsOf(definition)
      .filter(({ element }) => element === "float32" || definition.opType.endsWith("Window"))
      .flatMap(({ opset, element }) =>
        Array.from({ length: 12 }, (_, round) => trialOf(definition, opset, element, "static", round)),
      )
      .filter(isTypical);
    expect(trials.length).toBeGreaterThan(0);
    expect(trials.flatMap((trial) => faultOf(definition.documented, trial, false) ?? [])).toEqual([]);
  });
});

import { describe, expect, it } from "vitest";
import { OnnxFnError } from "../../src/diagnostics/error.ts";
import { evaluateNodes } from "../../src/evaluate/interpreter.ts";
import type { Body } from "../../src/functions/definition.ts";
import { BUILDING_BLOCKS, DEFINITIONS, definitionOf } from "../../src/functions/index.ts";
import type { Node } from "../../src/graph/node.ts";
import { Primitives } from "../../src/graph/primitives.ts";
import { nodeText } from "../../src/graph/text.ts";
import { Inference } from "../../src/infer/inference.ts";
import { acceptsElement, FUNCTION_OPERATORS, parameterAt } from "../../src/schema/signature.ts";
import { isBigInteger } from "../../src/tensor/element-type.ts";
import { verifyRewrite } from "../../src/verify/rewrite.ts";
import { defaultBody, difference, type Knowledge, type Trial, trialOf, variantsOf } from "./trial.ts";

const ROUNDS = 2;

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

function faultOf(body: Body, { node, opset, element, feeds }: Trial): string | undefined {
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
  const verdict = verifyRewrite({
    before: { opset, nodes: [node], outputs },
    after: { opset, nodes, outputs: results },
    facts,
  });
  if (verdict.outcome !== "equivalent") return `${verdict.outcome}: ${verdict.reason}`;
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
    const fault = faultOf(body, trial);
    return fault ? [line(fault)] : [];
  } catch (error) {
    if (!(error instanceof OnnxFnError)) throw error;
    if (error.code === "operator-too-new" && trial.opset < 6 && isBigInteger(trial.element)) return [];
    const lacksShape = ["unknown-rank", "unknown-size", "dynamic-parameter"].includes(error.code);
    return lacksShape && MAY_REFUSE[knowledge].includes(trial.node.opType) ? [] : [line(error.message)];
  }
}

describe("the definitions", () => {
  it("cover every function operator of the standard, and no other", () => {
    expect(DEFINITIONS.map(({ opType }) => opType).sort()).toEqual([...FUNCTION_OPERATORS].sort());
    expect([...BUILDING_BLOCKS].filter((opType) => !definitionOf(opType))).toEqual([]);
  });
});

describe.each(DEFINITIONS)("$opType", (definition) => {
  it.each(["static", "symbolic", "no rank"] as const)("equals its kernel at each version and type: %s", (knowledge) => {
    const trials = variantsOf(definition).flatMap(({ opset, element }) =>
      Array.from({ length: ROUNDS }, (_, round) => trialOf(definition, opset, element, knowledge, round)),
    );
    expect(trials).not.toEqual([]);
    expect(trials.flatMap((trial) => reportOf(defaultBody(definition, trial), trial, knowledge)).join("\n")).toBe("");
  });
});

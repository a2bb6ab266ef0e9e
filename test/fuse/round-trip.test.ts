import { describe, expect, it } from "vitest";
import { evaluateModel } from "../../src/evaluate/interpreter.ts";
import { FINDERS } from "../../src/fuse/finders.ts";
import { Fuser } from "../../src/fuse/fuser.ts";
import { reducedAxes } from "../../src/fuse/view/settings.ts";
import type { Facts } from "../../src/graph/facts.ts";
import { Model } from "../../src/graph/model.ts";
import type { Node } from "../../src/graph/node.ts";
import { nodeText } from "../../src/graph/text.ts";
import { NO_NAMES } from "../../src/legalize/names.ts";
import { legalize } from "../../src/legalize/phases.ts";
import type { Definition } from "../../src/lowerings/functions/definition.ts";
import { DEFINITIONS } from "../../src/lowerings/functions/index.ts";
import { Rewriter } from "../../src/rewrite/rewriter.ts";
import { opIdOf } from "../../src/schema/signature.ts";
import { memorySource } from "../../src/tensor/bytes.ts";
import { difference, type Trial, trialOf, variantsOf } from "../functions/trial.ts";

function modelOf({ node, opset }: Trial): Model {
  const model = new Model(memorySource(new Uint8Array()));
  model.imports = [
    { domain: "", version: opset },
    ...(node.domain ? [{ domain: node.domain, version: node.opset }] : []),
  ];
  model.graph.inputs = node.inputs.flatMap((input) => (input?.isInput ? [input] : []));
  model.graph.outputs = node.outputs.filter((output) => output !== undefined);
  model.graph.insert(node);
  for (const input of node.inputs) input?.addUser(node);
  for (const output of model.graph.outputs) output.useCount++;
  return model;
}

function fused(rewriter: Rewriter): Fuser {
  const fuser = new Fuser(rewriter, { verify: false, isSelected: () => true, named: new Set(["Attention"]) });
  fuser.run();
  return fuser;
}

function faultOf(trial: Trial): string | undefined {
  const { node, feeds, element } = trial;
  const model = modelOf(trial);
  const expected = evaluateModel(model, feeds);
  const rewriter = new Rewriter(model, { verify: false });
  const added = { ...NO_NAMES, operators: new Set([node.id]) };
  legalize(rewriter, { selection: { scope: "none", added, kept: NO_NAMES } });
  const working = rewriter.samples[0].after.nodes.filter(({ opType }) => !/^(Constant|Cast)/.test(opType));
  const { nearMisses } = fused(rewriter);
  const wrong = evaluateModel(model, feeds).map((actual, i) => difference(actual, expected[i], element));
  if (wrong.some(Boolean)) return wrong.join();
  if (fused(rewriter).counts().length > 0) return "a second run fused more";
  const left = model.graph.nodes().map(({ opType }) => opType);
  if (left.includes(node.opType) || working.length <= 1 || leavesNoTrace(node, rewriter.facts)) return undefined;
  return `left ${left}: ${nearMisses.findings(true).map(({ message }) => message)}`;
}

/** Whether the body is a constant, or reduces over no axis or convolves over no window. */
function leavesNoTrace(node: Node, facts: Facts): boolean {
  if (node.inputs.every((input) => !input || facts.constant(input))) return true;
  if (node.is("CausalConvWithState")) return facts.shape(node.input(1))?.[2] === 1;
  return node.opType.startsWith("Reduce") && reducedAxes(node, facts)?.length === 0;
}

const isFound = ({ domain = "", opType }: Definition): boolean =>
  FINDERS.some((finder) => finder.opType === opIdOf(domain, opType));

describe("fuse undoes expand", () => {
  it("for every function operator but the few that are never fused", () => {
    const others = DEFINITIONS.filter((definition) => !isFound(definition)).map(({ opType }) => opType);
    expect(others).toEqual(["Bernoulli", "CastLike", "DepthToSpace", "SpaceToDepth"]);
  });

  it.each(DEFINITIONS.filter(isFound))("for $opType", (definition) => {
    const variants = variantsOf(definition);
    const newest = variants.filter(({ opset }) => opset === variants.at(-1)?.opset);
    const trials = newest
      .filter(({ element }) => ["float16", "float32", "float64", "int32"].includes(element))
      .flatMap(({ opset, element }) => [0, 1].map((round) => trialOf(definition, opset, element, "static", round)));
    expect(trials.length).toBeGreaterThan(0);
    const faults = trials.map((trial) => [trial.title, nodeText(trial.node), faultOf(trial)]);
    expect(faults.filter(([, , fault]) => fault)).toEqual([]);
  });
});

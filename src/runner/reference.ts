import { OnnxFnError, unlessRefused } from "../diagnostics/error.ts";
import type { Finding } from "../diagnostics/finding.ts";
import { bindInputs } from "../evaluate/feeds.ts";
import { evaluateModel } from "../evaluate/interpreter.ts";
import type { Model } from "../graph/model.ts";
import type { Value } from "../graph/value.ts";
import { Inference } from "../infer/inference.ts";
import { traitsOf } from "../operators/traits.ts";
import type { Datum } from "../tensor/tensor.ts";
import { ModelProbes } from "../verify/whole/model-probes.ts";
import type { Trial } from "./session.ts";

/** The inputs of every run of the whole model, and what the evaluator makes of them on the original. */
export interface Reference extends Pick<Trial, "inputs" | "expected"> {
  /** Why some numbers cannot be compared. */
  readonly caveat?: Finding;
}

type Feeds = ReadonlyMap<Value, Datum>;

function* generatedFeeds(model: Model): Generator<Feeds> {
  const graph = { nodes: model.graph.nodes(), outputs: model.graph.outputs };
  const probes = new ModelProbes(graph, model.requiredInputs(), new Inference(model), { seed: 0 });
  for (const isCautious of [false, true])
    for (const layout of probes.layouts())
      yield probes.feeds(layout, { flavour: "ordinary", deviation: 1, isCautious });
}

const byName = (feeds: Feeds): Trial["inputs"] =>
  Object.fromEntries(Array.from(feeds, ([{ name }, datum]) => [name, datum]));

const uncompared = (reason: string): Finding => ({
  code: "runner-numbers-unchecked",
  severity: "warning",
  message: `the runner's numbers are not compared: ${reason}`,
  help: "compare them yourself with those of the original",
});

/** The outputs that depend on random numbers, which every runtime draws in its own way. */
function randomOutputs(model: Model): boolean[] {
  let isRandom = false;
  model.forEachNode((node) => {
    isRandom ||= traitsOf(node).random === true;
  });
  const tainted = new Set<Value | undefined>();
  for (const node of isRandom ? model.graph.nodes() : []) {
    const draws = traitsOf(node).random || node.hasSubgraphs || model.functionOf(node);
    if (draws || node.inputs.some((input) => input && tainted.has(input)))
      for (const output of node.outputs) tainted.add(output);
  }
  return model.graph.outputs.map((output) => tainted.has(output));
}

function evaluated(model: Model, feeds: Feeds): Reference {
  const isRandom = randomOutputs(model);
  const expected = evaluateModel(model, feeds).map((datum, i) => (isRandom[i] ? undefined : datum));
  const caveat = isRandom.includes(true) ? uncompared("some outputs depend on random numbers") : undefined;
  return { inputs: byName(feeds), expected, caveat };
}

/** Without `given`, the inputs are the first generated ones that the model takes. */
export function referenceOf(model: Model, given: Trial["inputs"] | undefined): Reference {
  let rejection: OnnxFnError | undefined;
  const candidates = given ? [bindInputs(model, given)] : generatedFeeds(model);
  for (const feeds of candidates) {
    try {
      return evaluated(model, feeds);
    } catch (error) {
      if (!(error instanceof OnnxFnError) || (given && error.failure !== "undecided")) throw error;
      // The evaluator lacks an operator or the memory, which other inputs would not change.
      if (error.failure === "undecided")
        return { inputs: byName(feeds), expected: [], caveat: uncompared(error.message) };
      rejection ??= error;
    }
  }
  const message = `the model took none of the generated inputs: ${rejection?.message ?? "they would be too large"}`;
  throw new OnnxFnError("no-valid-inputs", "undecided", message, {
    help: "pass --inputs, or fix the sizes with --shape",
  });
}

/** The model's inputs that `inputs` names. */
export const feedsOf = (model: Model, inputs: Trial["inputs"]): Feeds =>
  unlessRefused(() => bindInputs(model, inputs)) ?? new Map();

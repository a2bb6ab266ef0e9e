import { expect } from "vitest";
import { applyPatch } from "../../src/graph/patch.ts";
import { expand, load, run, save } from "../../src/index.ts";
import { allOf, targetGoal } from "../../src/legalize/goals.ts";
import { flatten, isPlan } from "../../src/legalize/plan.ts";
import { replacementOf } from "../../src/legalize/replacement.ts";
import { Search } from "../../src/legalize/search.ts";
import { Registry } from "../../src/lowerings/registry.ts";
import { Rewriter } from "../../src/rewrite/rewriter.ts";
import { targetFindings } from "../../src/targets/findings.ts";
import { resolveTarget } from "../../src/targets/index.ts";
import { isFloat } from "../../src/tensor/element-type.ts";
import { numbersOf } from "../../src/tensor/tensor.ts";
import { decodeBytes, encodeModel, generatedFeeds, modelFromText, withOnnxruntime } from "../support/index.ts";

export interface CaseOptions {
  /** 21 by default. */
  opset?: number;
  /** The elements of an input, repeated to its size. Others get ordinary numbers. */
  values?: Record<string, (number | bigint)[]>;
  /** What all named dimensions are set to, one run for each. */
  sizes?: number[];
  /** The names of the cores that the model must reach. All by default. */
  cores?: string[];
  /** Relative to the larger of 1 and the wanted number. */
  tolerance?: number;
  /** Takes the wanted outputs from the built-in evaluator, where ONNX Runtime departs from the standard. */
  trustsEvaluator?: boolean;
}

/** A graph in ONNX text, `(float[N] x) => (float[N] y) { y = Neg(x) }`. Its last node is the one under test. */
export type Case = string | [graph: string, options: CaseOptions];

const LAYOUT = "Cast Reshape Transpose Concat Slice Gather";

/** Two small sets of operators that overlap little. */
export const CORES = {
  first: `${LAYOUT} Add Sub Mul Div Sqrt Exp Log Sin Floor Max Equal Less Where MatMul Conv MaxPool ReduceSum ReduceMax`,
  second: `${LAYOUT} Add Neg Mul Reciprocal Pow Tanh Log Cos Ceil Min Greater Not Gemm Conv MaxPool ReduceMean ReduceMin`,
};

const ARITHMETIC = "Cast Reshape Transpose Add Sub Mul Div Max Equal Less Where MatMul ReduceSum ReduceMax";

/** Cores with other layout operators, for the cases that name them. */
const LAYOUT_CORES = {
  tuples: `${ARITHMETIC} Split Pad GatherND Expand`,
  elements: `${ARITHMETIC} Split Concat GatherElements Tile Squeeze Unsqueeze`,
};

export const coreProfile = (name: string) => ({
  name,
  opset: { min: 13, max: 17 },
  operators: (CORES[name] ?? LAYOUT_CORES[name]).split(" "),
});

export function modelOf(graph: string, { opset = 21 }: CaseOptions) {
  const vendors = graph.includes("com.microsoft.") ? ', "com.microsoft": 1' : "";
  return modelFromText(`<ir_version: 10, opset_import: ["": ${opset}${vendors}]> g ${graph}`);
}

export const registry = new Registry();
const runtime = resolveTarget("onnxruntime-wasm");

function runtimeRuns(source): boolean {
  const { model, facts } = new Rewriter(decodeBytes(source));
  return !targetFindings(model, runtime, facts).some(({ severity }) => severity === "error");
}

/** The plans for the last node, one for each of its lowerings that applies. What they write suits ONNX Runtime. */
export function plansFor(source) {
  const { id } = decodeBytes(source).graph.nodes().at(-1);
  return registry.decompositionsOf(id).flatMap((lowering) => {
    const rewriter = new Rewriter(decodeBytes(source));
    const { model, facts } = rewriter;
    const subject = model.graph.nodes().at(-1);
    const objection = { code: lowering.remedies?.[0] ?? "target-limit", severity: "error", message: "under test" };
    const goal = allOf([
      { objection: (node) => (node === subject ? objection : undefined) },
      targetGoal(runtime, model, facts),
    ]);
    const search = new Search(model.opset, { model, facts, registry, goal, kept: new Set(), named: new Set() });
    const plan = search.solve(subject, { key: lowering, allows: (other) => other === lowering });
    return isPlan(plan) ? [{ lowering, plan, search, rewriter }] : [];
  });
}

function applied({ lowering, plan, search, rewriter }) {
  const { findings } = replacementOf(plan, search, rewriter, false);
  const errors = findings.filter(({ severity }) => severity === "error").map(({ message }) => message);
  expect.soft(errors.length, `${lowering.name}: ${errors}`).toBe(0);
  applyPatch(rewriter.model, { at: plan.node, fragment: flatten(plan, rewriter.model.opset) });
  return encodeModel(rewriter.model);
}

/** Floats in (-3, 3), signed integers from -2 to 2 and unsigned ones from 0 to 4. */
function feedsFor(source, size: number, values) {
  let state = 7;
  return generatedFeeds(
    source,
    () => size,
    ({ name, element, index }) => {
      if (values[name]) return values[name][index % values[name].length];
      state = (state * 48271) % 2147483647;
      const random = state / 2147483647;
      if (element === "bool") return Math.round(random);
      return isFloat(element) ? random * 6 - 3 : Math.floor(random * 5) - (element.startsWith("u") ? 0 : 2);
    },
  );
}

function expectSame(got, want, label: string, tolerance = { float16: 4e-3, float64: 1e-11 }[want.type] ?? 2e-5) {
  expect.soft([got.type, got.shape], label).toEqual([want.type, want.shape]);
  const [actual, wanted] = [got, want].map((tensor) => (isFloat(tensor.type) ? numbersOf(tensor) : [...tensor.data]));
  const isClose = (number, i) =>
    Object.is(number, actual[i]) ||
    (isFloat(want.type) &&
      Number.isFinite(number) &&
      Math.abs(number - actual[i]) <= tolerance * Math.max(1, Math.abs(number)));
  const first = wanted.findIndex((number, i) => !isClose(number, i));
  expect.soft(actual[first], `${label}, element ${first}`).toBe(wanted[first]);
}

/** A core takes every type, and a case may be at any opset. ONNX Runtime has its limits on both. */
const loadable = async (bytes) =>
  save((await expand(await load(bytes), { target: "onnxruntime-wasm", verify: false })).model);

const outputsOf = (bytes, runs) =>
  withOnnxruntime(bytes, {}, async (runOnce) => {
    const outputs = [];
    for (const feeds of runs) outputs.push(await runOnce(feeds));
    return outputs;
  });

/**
 * Rewrites the model by each lowering of its last node, and for each core. Every result must pass verification, and
 * give the model's outputs in ONNX Runtime. The evaluator gives those where ONNX Runtime cannot run the model itself.
 */
export async function expectLoweringsHold(graph: string, options: CaseOptions): Promise<void> {
  const { values = {}, sizes = [3, 1, 0], cores = Object.keys(CORES) } = options;
  const source = modelOf(graph, options);
  const results = [];
  for (const found of plansFor(source)) results.push([found.lowering.name, await loadable(applied(found))]);
  for (const core of cores) {
    const { model } = await expand(await load(source), { target: coreProfile(core) });
    results.push([`for the ${core} core`, await loadable(await save(model))]);
  }
  expect(results.length, "forms to compare").toBeGreaterThan(0);

  const hasFreeSizes = /\[[^\]]*[A-Z]/.test(graph.slice(0, graph.indexOf("=>")));
  const runs = sizes.slice(0, hasFreeSizes ? undefined : 1).map((size) => feedsFor(source, size, values));
  const evaluated = async (feeds) => (await run(await load(source), feeds)).outputs;
  const isRunnable = !options.trustsEvaluator && runtimeRuns(source);
  const wanted = await (isRunnable ? outputsOf(source, runs) : Promise.all(runs.map(evaluated)));
  for (const [form, bytes] of results) {
    const outputs = await outputsOf(bytes, runs).catch((error) => expect.fail(`${form}: ${error.message}`));
    for (const [i, tensors] of wanted.entries())
      for (const [name, want] of Object.entries(tensors))
        expectSame(outputs[i][name], want, `${form}: ${name} at size ${sizes[i]}`, options.tolerance);
  }
}

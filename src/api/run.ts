import type { Datum } from "../tensor/tensor.ts";
import { builtinEngine, type Engine } from "./engine.ts";
import { contentsOf, type OnnxModel } from "./model.ts";

export interface RunOptions {
  /** The built-in evaluator by default. */
  readonly engine?: Engine;
  /** For random operators that have no seed of their own, in the built-in evaluator. */
  readonly seed?: number;
}

export interface RunResult {
  readonly engine: string;
  readonly outputs: Record<string, Datum>;
  /** In the model's order, which the keys of `outputs` do not keep for names that are numbers. */
  readonly outputNames: readonly string[];
}

/** Evaluates a model on inputs that are given by name. */
export async function run(
  model: OnnxModel,
  inputs: Record<string, Datum> = {},
  { seed, engine = builtinEngine(seed) }: RunOptions = {},
): Promise<RunResult> {
  const outputs = await engine.run(model, inputs);
  return { engine: engine.name, outputs, outputNames: contentsOf(model).graph.outputs.map(({ name }) => name) };
}

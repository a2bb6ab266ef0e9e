import { expect, test } from "vitest";
import { load, OnnxFnError, save } from "../../src/index.ts";
import { numbersOf } from "../../src/tensor/tensor.ts";
import { runInOnnxruntime } from "../support/index.ts";
import { randomGraph } from "./graphs.ts";
import { JOBS } from "./jobs.ts";

const FIRST = Number(process.env.DIFFERENTIAL_FIRST ?? 1);
const RUNS = Number(process.env.DIFFERENTIAL_RUNS ?? 40);

const TOLERANCE = 1e-3;

/** These refusals mean that a rewrite of ours is wrong, or cannot be checked. Any other is an honest limit. */
const FAULTY_REFUSALS = ["numbers-differ", "unverified"];

/** A body may give a number where ONNX Runtime's own kernel divides 0 by 0. */
const isClose = (a, b) => Number.isNaN(a) || a === b || Math.abs(a - b) <= TOLERANCE * Math.max(1, Math.abs(a));

function difference(wanted, got) {
  for (const [name, want] of Object.entries(wanted)) {
    if (`${got[name].shape}` !== `${want.shape}`)
      return `${name} has the shape [${got[name].shape}], not [${want.shape}]`;
    const [before, after] = [numbersOf(want), numbersOf(got[name])];
    const i = before.findIndex((value, at) => !isClose(value, after[at]));
    if (i >= 0) return `${name}[${i}] is ${after[i]}, not ${before[i]}`;
  }
  return undefined;
}

/** The inputs that ONNX Runtime takes for the original graph, each with its outputs. */
async function acceptedRuns({ bytes, feeds }) {
  const runs = [];
  for (const inputs of feeds) {
    const outputs = await runInOnnxruntime(bytes, inputs).catch(() => undefined);
    if (outputs) runs.push({ inputs, outputs });
  }
  return runs;
}

/** What went wrong in one job, and how many runs were compared. */
async function tryJob(job, { bytes, pick }, runs) {
  let result: Uint8Array;
  try {
    result = await save(await job(await load(bytes), pick));
  } catch (error) {
    const isHonest = error instanceof OnnxFnError && !FAULTY_REFUSALS.includes(error.code);
    return { fault: isHonest ? undefined : error.message, compared: 0 };
  }
  if (Buffer.compare(result, bytes) === 0) return { compared: 0 };
  for (const { inputs, outputs } of runs) {
    const fault = await runInOnnxruntime(result, inputs).then(
      (got) => difference(outputs, got),
      (error) => `${error.message ?? error}`,
    );
    if (fault) return { fault: `on [${inputs.v.shape}]: ${fault}`, compared: 0 };
  }
  return { compared: runs.length };
}

test("ONNX Runtime gives the same outputs before and after each job", { timeout: 30_000 + RUNS * 1000 }, async () => {
  const faults = [];
  let total = 0;
  for (let seed = FIRST; seed < FIRST + RUNS; seed++) {
    const graph = randomGraph(seed);
    if (RUNS === 1) console.log(graph.text);
    const runs = await acceptedRuns(graph);
    for (const [name, job] of runs.length > 0 ? Object.entries(JOBS) : []) {
      const { fault, compared } = await tryJob(job, graph, runs);
      if (fault) faults.push(`seed ${seed} (${graph.name}), ${name}: ${fault}`);
      total += compared;
    }
  }
  expect(faults.join("\n")).toBe("");
  // A single graph may hold nothing to rewrite.
  if (RUNS > 1) expect(total).toBeGreaterThanOrEqual(RUNS);
});

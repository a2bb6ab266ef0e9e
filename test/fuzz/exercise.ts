import assert from "node:assert/strict";
import { getHeapStatistics } from "node:v8";
import { contentsOf, modelFromSource } from "../../src/api/model.ts";
import {
  check,
  expand,
  type Finding,
  fuse,
  inspect,
  load,
  OnnxFnError,
  type OnnxModel,
  run,
  save,
  simplify,
  verify,
} from "../../src/index.ts";
import { callsIn } from "../../src/rewrite/call-graph.ts";
import { memorySource } from "../../src/tensor/bytes.ts";
import { sizeOf, withElementLimit, zeros } from "../../src/tensor/tensor.ts";
import type { Random } from "../functions/random.ts";
import { EXTERNAL_DATA } from "./seed-models.ts";

/** A mutant may ask for a huge result in a valid way, and `run` would be right to compute it. */
const LARGEST_RUN = 2 ** 12;
/** Above the largest probes of verification, and below four bytes for each of 2^31 claimed elements. */
const MOST_NEW_BYTES = 2 ** 30;

/** The result, or undefined for a clear refusal. Any other exception is a fault, and so is a large allocation. */
export async function attempt<Result>(work: () => Result | Promise<Result>): Promise<Result | undefined> {
  const before = getHeapStatistics().external_memory;
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof OnnxFnError)) throw error;
    assert.match(error.code, /^[a-z]+(-[a-z0-9]+)*$/);
    return undefined;
  } finally {
    assert(getHeapStatistics().external_memory - before < MOST_NEW_BYTES, "a claimed size was allocated");
  }
}

const loadBytes = (bytes: Uint8Array): Promise<OnnxModel> => load(bytes, { externalData: EXTERNAL_DATA });

/** Read as a large file is, through the cursor's window. */
function loadWindowed(bytes: Uint8Array): OnnxModel {
  const readInto = (target: Uint8Array, offset: number): void => {
    assert(target.length === 0 || offset + target.length <= bytes.length, "a read past the end of the file");
    target.set(bytes.subarray(offset, offset + target.length));
  };
  const openData = (location: string) => {
    if (location !== "weights.bin") throw new OnnxFnError("data-missing", "bad-input", `no ${location}`);
    return memorySource(EXTERNAL_DATA[location]);
  };
  return modelFromSource("model", { size: bytes.length, readInto }, openData);
}

function runOnZeros(model: OnnxModel): Promise<unknown> {
  const inputs = contentsOf(model)
    .requiredInputs()
    .flatMap(({ name, declared }) => {
      if (declared?.kind !== "tensor" || !declared.element) return [];
      const shape = (declared.shape ?? []).map((size) => (typeof size === "number" && size >= 0 ? size : 2));
      return sizeOf(shape) > LARGEST_RUN ? [] : [[name, zeros(declared.element, shape)]];
    });
  return withElementLimit(LARGEST_RUN, () => run(model, Object.fromEntries(inputs)));
}

/**
 * The codes of faults that a model may have although it passes, and that a rewrite can bring to light: those that
 * `check` only warns of, and false declarations behind a call that passes a graph, where inference does not look.
 */
function hiddenFaults(handle: OnnxModel, warnings: readonly Finding[]): string[] {
  const model = contentsOf(handle);
  const passesGraph = model.bodies().some((body) => callsIn(model, body).some(({ node }) => node.hasSubgraphs));
  return [...warnings.map(({ code }) => code), ...(passesGraph ? ["declared-type", "declared-shape"] : [])];
}

export async function requireValid(model: OnnxModel, what: string, excused: readonly string[] = []): Promise<void> {
  const { findings } = await check(model);
  const [error] = findings.filter(({ severity, code }) => severity === "error" && !excused.includes(code));
  assert(!error, `${what} is invalid: ${error?.code}: ${error?.message}`);
}

/** Takes a model through the whole API. Returns how far it got. */
export async function exerciseModel(random: Random, bytes: Uint8Array, seed: Uint8Array): Promise<string> {
  const handles = [await loadBytes(bytes), loadWindowed(bytes)];
  const [checked, windowed] = [await attempt(() => check(handles[0])), await attempt(() => check(handles[1]))];
  assert.equal(windowed?.passed, checked?.passed, "the two ways to read a file disagree");
  if (!checked) return "unreadable";

  const model = random.pick(handles);
  const target = random.pick(["onnxruntime", "onnxruntime@1.12", "webgpu", "tensorrt", "opencv"]);
  const opset = random.integer(7, 26);
  await attempt(() => inspect(model));
  await attempt(() => check(model, { targets: [target], opset }));
  await attempt(() => runOnZeros(model));
  await attempt(async () => verify(await loadBytes(seed), model));
  const rewrites = {
    save: async () => ({ model }),
    expand: () => expand(model),
    "expand --all": () => expand(model, { all: true }),
    [`expand --opset ${opset}`]: () => expand(model, { opset }),
    [`expand --target ${target}`]: () => expand(model, { target }),
    fuse: () => fuse(model),
    simplify: () => simplify(model),
  };
  const compared = random.pick(Object.keys(rewrites).slice(1));
  for (const [name, rewrite] of Object.entries(rewrites)) {
    const result = await attempt(rewrite);
    const written = result && (await attempt(() => save(result.model)));
    if (!written) continue;
    const reloaded = await loadBytes(written);
    if (checked.passed) await requireValid(reloaded, `the result of ${name}`, hiddenFaults(model, checked.findings));
    else await attempt(() => check(reloaded));
    if (name !== compared || checked.findings.length > 0) continue;
    const verdict = await attempt(() => verify(model, reloaded));
    assert.notEqual(verdict?.outcome, "different", `the result of ${name} computes something else`);
  }
  return checked.passed ? "valid" : "invalid";
}

import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import type * as Ort from "onnxruntime-web";
import type { Engine } from "../api/engine.ts";
import { bytesOf, contentsOf, type OnnxModel } from "../api/model.ts";
import { FileTensor } from "../codec/file-tensor.ts";
import { OnnxFnError } from "../diagnostics/error.ts";
import { bindInputs } from "../evaluate/feeds.ts";
import type { Model } from "../graph/model.ts";
import { readRange, wholeRange } from "../tensor/bytes.ts";
import { rawOfTensor, tensorFromRaw } from "../tensor/raw.ts";
import { type Datum, isTensor, type Tensor } from "../tensor/tensor.ts";

type Runtime = typeof Ort;

const PACKAGES = ["onnxruntime-node", "onnxruntime-web"];
/** Its errors reach the user as ours, so only fatal ones are logged. */
const LOG_FATAL_ONLY = 4;

/** Looks in the current project and beside the running program, since a global onnx-fn is in no project. */
function loadRuntime(): [name: string, runtime: Runtime] {
  const program = process.argv.slice(1, 2).filter(existsSync);
  const origins = [resolve("package.json"), ...program.map((path) => realpathSync(path))];
  for (const name of PACKAGES) {
    for (const origin of origins) {
      try {
        return [name, createRequire(origin)(name)];
      } catch (error) {
        const { code, message } = error as NodeJS.ErrnoException;
        if (code === "MODULE_NOT_FOUND" && message.includes(`'${name}'`)) continue;
        throw new OnnxFnError("engine-missing", "undecided", `${name} does not load: ${message.split("\n")[0]}`);
      }
    }
  }
  throw new OnnxFnError("engine-missing", "undecided", "ONNX Runtime is not installed", {
    help: "run `npm install onnxruntime-node`, or `npm install onnxruntime-web`",
  });
}

function toRuntime(runtime: Runtime, name: string, datum: Datum): Ort.Tensor {
  if (!isTensor(datum) || /bfloat|float[48]|int2/.test(datum.type)) {
    throw new OnnxFnError("engine-type", "undecided", `ONNX Runtime's JavaScript API cannot take input "${name}"`, {
      help: "it takes tensors only, and none of bfloat16, 8- or 4-bit floats or 2-bit integers",
    });
  }
  const { type, shape } = datum;
  let data: unknown = datum.data;
  if (type === "float16") data = new Uint16Array(rawOfTensor(datum).buffer);
  if (type === "uint4") data = rawOfTensor(datum);
  if (type === "int4") data = new Int8Array(rawOfTensor(datum).buffer);
  return new runtime.Tensor(type as Ort.Tensor.Type, data as Ort.Tensor.DataType, shape);
}

function fromRuntime({ type, dims, data }: Ort.Tensor): Tensor {
  if (Array.isArray(data)) return { type: "string", shape: dims, data };
  return tensorFromRaw(type, dims, (raw) => raw.set(new Uint8Array(data.buffer, data.byteOffset, raw.length)));
}

function dataFilesOf(model: Model): { path: string; data: Uint8Array }[] {
  const tensors = model.externalTensors.filter((tensor) => tensor instanceof FileTensor);
  const sources = new Map(tensors.map((tensor) => [tensor.external?.location, tensor.raw()?.source]));
  return [...sources].flatMap(([path, source]) =>
    path && source ? [{ path, data: readRange(wholeRange(source)) }] : [],
  );
}

async function runIn(
  runtime: Runtime,
  handle: OnnxModel,
  inputs: Record<string, Datum>,
): Promise<Record<string, Datum>> {
  const model = contentsOf(handle);
  bindInputs(model, inputs);
  const feeds = Object.entries(inputs).map(([name, datum]) => [name, toRuntime(runtime, name, datum)]);
  const [bytes, externalData] = [bytesOf(handle), dataFilesOf(model)];
  let session: Ort.InferenceSession | undefined;
  try {
    session = await runtime.InferenceSession.create(bytes, {
      graphOptimizationLevel: "disabled",
      logSeverityLevel: LOG_FATAL_ONLY,
      externalData,
    });
    const outputs = await session.run(Object.fromEntries(feeds), { logSeverityLevel: LOG_FATAL_ONLY });
    return Object.fromEntries(Object.entries(outputs).map(([name, tensor]) => [name, fromRuntime(tensor)]));
  } catch (error) {
    const cause = error instanceof Error ? error.message.trim() : String(error);
    const verb = session ? "run" : "load";
    throw new OnnxFnError("engine-failed", "undecided", `ONNX Runtime cannot ${verb} ${handle.name}: ${cause}`);
  } finally {
    await session?.release();
  }
}

/** The user's own ONNX Runtime, on the CPU and with graph optimisations off. */
export async function onnxruntimeEngine(): Promise<Engine> {
  const [name, runtime] = loadRuntime();
  return { name, run: (model, inputs) => runIn(runtime, model, inputs) };
}

import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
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
import { withFile } from "./file-error.ts";
import { saveToPath } from "./save.ts";

type Runtime = typeof Ort;
type NamedRuntime = readonly [name: string, runtime: Runtime];

const PACKAGES = ["onnxruntime-node", "onnxruntime-web"];
/** Its errors reach the user as ours, so only fatal ones are logged. */
const LOG_FATAL_ONLY = 4;

/** Looks in the current project and beside the running program, since a global onnx-fn is in no project. */
function loadRuntime(): NamedRuntime {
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
  if (!isTensor(datum) || /bfloat|float[468]|int2/.test(datum.type)) {
    throw new OnnxFnError("engine-type", "undecided", `ONNX Runtime's JavaScript API cannot take input "${name}"`, {
      help: "it takes tensors only, and none of bfloat16, floats of 8 bits or fewer, or 2-bit integers",
    });
  }
  const { type, shape } = datum;
  let data: unknown = datum.data;
  if (type === "float16") data = new Uint16Array(rawOfTensor(datum).buffer);
  if (type === "uint4") data = rawOfTensor(datum);
  if (type === "int4") data = new Int8Array(rawOfTensor(datum).buffer);
  const tensor = new runtime.Tensor(type as Ort.Tensor.Type, data as Ort.Tensor.DataType, shape);
  // From Node.js 24 on, the constructor makes the bits a Float16Array, which onnxruntime-node's binding cannot read.
  return type === "float16" ? Object.defineProperty(tensor, "data", { value: data }) : tensor;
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

type CreateSession = (options: Ort.InferenceSession.SessionOptions) => Promise<Ort.InferenceSession>;

/** Hands the model and its data files to the runtime, for as long as `use` takes. */
async function withModel<Result>(
  [name, { InferenceSession }]: NamedRuntime,
  handle: OnnxModel,
  use: (create: CreateSession) => Promise<Result>,
): Promise<Result> {
  const model = contentsOf(handle);
  if (name === "onnxruntime-web" || model.externalTensors.length === 0) {
    const [bytes, externalData] = [bytesOf(handle), dataFilesOf(model)];
    return use((options) => InferenceSession.create(bytes, { ...options, externalData }));
  }
  // Older releases of onnxruntime-node ignore `externalData`, and read a file of that name from the current folder.
  const folder = withFile("write", tmpdir(), () => mkdtempSync(join(tmpdir(), "onnx-fn-")));
  try {
    const { path } = await saveToPath(handle, join(folder, "model.onnx"));
    return await use((options) => InferenceSession.create(path, options));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function runSession(
  create: CreateSession,
  feeds: Record<string, Ort.Tensor>,
  modelName: string,
): Promise<Record<string, Datum>> {
  let session: Ort.InferenceSession | undefined;
  try {
    session = await create({ graphOptimizationLevel: "disabled", logSeverityLevel: LOG_FATAL_ONLY });
    const outputs = await session.run(feeds, { logSeverityLevel: LOG_FATAL_ONLY });
    return Object.fromEntries(Object.entries(outputs).map(([name, tensor]) => [name, fromRuntime(tensor)]));
  } catch (error) {
    const cause = error instanceof Error ? error.message.trim() : String(error);
    const verb = session ? "run" : "load";
    throw new OnnxFnError("engine-failed", "undecided", `ONNX Runtime cannot ${verb} ${modelName}: ${cause}`, {
      help: "try a newer release of ONNX Runtime, or leave out --engine",
    });
  } finally {
    await session?.release();
  }
}

/** The user's own ONNX Runtime, on the CPU and with graph optimisations off. */
export async function onnxruntimeEngine(): Promise<Engine> {
  const loaded = loadRuntime();
  const [name, runtime] = loaded;
  return {
    name,
    async run(model, inputs) {
      bindInputs(contentsOf(model), inputs);
      const feeds = Object.entries(inputs).map(([input, datum]) => [input, toRuntime(runtime, input, datum)]);
      return withModel(loaded, model, (create) => runSession(create, Object.fromEntries(feeds), model.name));
    },
  };
}

import * as ort from "onnxruntime-web";
import { rawOfTensor, tensorFromRaw } from "../../src/tensor/raw.ts";

ort.env.wasm.numThreads = 1;
ort.env.logLevel = "fatal";

const toOrt = (tensor) =>
  new ort.Tensor(
    tensor.type,
    tensor.type === "float16" ? new Uint16Array(rawOfTensor(tensor).buffer) : tensor.data,
    tensor.shape,
  );

function fromOrt({ type, dims, data }) {
  if (type === "string") return { type, shape: dims, data };
  return tensorFromRaw(type, [...dims], (raw) =>
    raw.set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength)),
  );
}

/** Loads a model in onnxruntime-web for as long as `use` takes, which may run it any number of times. */
export async function withOnnxruntime(bytes, options, use) {
  const session = await ort.InferenceSession.create(bytes, {
    graphOptimizationLevel: "disabled",
    logSeverityLevel: 4,
    ...options,
  });
  try {
    return await use(async (feeds) => {
      const results = await session.run(
        Object.fromEntries(Object.entries(feeds).map(([name, tensor]) => [name, toOrt(tensor)])),
      );
      return Object.fromEntries(session.outputNames.map((name) => [name, fromOrt(results[name])]));
    });
  } finally {
    await session.release();
  }
}

/** Runs a model in onnxruntime-web, our independent witness. Feeds and results are our tensors, by name. */
export const runInOnnxruntime = (bytes, feeds, options = {}) => withOnnxruntime(bytes, options, (run) => run(feeds));

// As load-models.py, for the WebAssembly build.
import { readFileSync, writeSync } from "node:fs";
import * as ort from "onnxruntime-web";

ort.env.wasm.numThreads = 1;
ort.env.logLevel = "fatal";
const options = { graphOptimizationLevel: "disabled", logSeverityLevel: 4 };
const print = (text) => writeSync(1, `${JSON.stringify(text)}\n`);

print(ort.env.versions.web);
for (const line of readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  try {
    await (await ort.InferenceSession.create(Buffer.from(line, "base64"), options)).release();
    print("");
  } catch (error) {
    print(String(error));
  }
}

// Does one job through the library, and prints the seconds that it took after the import.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { check, expand, fuse, inspect, load, run, save, verify } from "onnx-fn";

const text = { type: "string" };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { opset: text, target: text, inputs: text, output: { ...text, short: "o" } },
});
const [command, path, otherPath] = positionals;
const options = { opset: values.opset && Number(values.opset), target: values.target };
const job = { expand, fuse, check, inspect }[command];
const start = performance.now();

if (command === "expand" || command === "fuse") {
  await save((await job(await load(path), options)).model, values.output);
} else if (command === "verify") {
  await verify(await load(path), await load(otherPath));
} else if (command === "run") {
  const data = new Float32Array(new Uint8Array(readFileSync(values.inputs.split("=")[1]).subarray(128)).buffer);
  await run(await load(path), { x: { type: "float32", shape: [1, 32, data.length / 32], data } });
} else {
  const paths = statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [path];
  for (const each of paths) await job(await load(each), { targets: options.target && [options.target] });
}
console.log((performance.now() - start) / 1000);

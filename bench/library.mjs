// Does one job through the library, and prints the seconds that it took after the import.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import * as library from "onnx-fn";

const { check, commandRunner, expand, fuse, inspect, load, run, save, simplify, verify } = library;
const text = { type: "string" };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    opset: text,
    target: text,
    shape: text,
    define: text,
    runner: text,
    inputs: text,
    standard: { type: "boolean" },
    output: { ...text, short: "o" },
  },
});
const [command, path, otherPath] = positionals;
const job = { expand, fuse, simplify, check, inspect }[command];
const start = performance.now();
const target = values.target && library.readTarget(values.target);

if (values.output) {
  const { opset, shape, standard, define, output } = values;
  const runner = values.runner && commandRunner(values.runner, { output });
  const model = await load(path, { define: define && [library.readDefinitionFile(define)] });
  const shapes = shape && { x: shape.split("=")[1].split(",").map(Number) };
  await save((await job(model, { opset: opset && Number(opset), target, standard, shapes, runner })).model, output);
  await runner?.close();
} else if (command === "verify") {
  await verify(await load(path), await load(otherPath));
} else if (command === "run") {
  const data = new Float32Array(new Uint8Array(readFileSync(values.inputs.split("=")[1]).subarray(128)).buffer);
  await run(await load(path), { x: { type: "float32", shape: [1, 32, data.length / 32], data } });
} else {
  const paths = statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [path];
  for (const each of paths) await job(await load(each), { targets: target && [target] });
}
console.log((performance.now() - start) / 1000);

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseModel } from "../support/encode-text.ts";
import { modelFromObject } from "../support/models.ts";

/** y = Mish(x * w), with `w` after eight other bytes of a data file. */
export function externalModel(location) {
  const model = parseModel(
    '<ir_version: 10, opset_import: ["": 22]> g (float[3] x) => (float[3] y) { h = Mul(x, w) y = Mish(h) }',
  );
  const externalData = Object.entries({ location, offset: "8", length: "12" }).map(([key, value]) => ({ key, value }));
  model.graph.initializer.push({ name: "w", dataType: 1, dims: [3], dataLocation: "EXTERNAL", externalData });
  return modelFromObject(model);
}

export const dataFileOf = (weights) => new Uint8Array(Float32Array.of(9, 9, ...weights).buffer);

export function writeExternalModel(path, location = "weights.bin", weights = [1, 2, 3]) {
  const dataPath = join(dirname(path), location);
  mkdirSync(dirname(dataPath), { recursive: true });
  writeFileSync(dataPath, dataFileOf(weights));
  writeFileSync(path, externalModel(location));
  return path;
}

import { save } from "../../src/node/index.ts";
import { modelFromObject, modelFromText, objectFromModel, runInOnnxruntime } from "../support/index.ts";

// onnxruntime-web with made-up faults. Its messages name nothing, so only experiments can find a cause.

export const nodesOf = (graph) =>
  graph.node.flatMap((node) => [node, ...node.attribute.flatMap(({ g }) => (g ? nodesOf(g) : []))]);

export const attributeOf = (node, name) => node.attribute.find((attribute) => attribute.name === name);

export const refuses =
  (test, message = "error 17") =>
  (model) => {
    if (nodesOf(model.graph).some(test)) throw new Error(message);
  };

export const lacks = (opType, message?) => refuses((node) => node.opType === opType, message);

export const miscomputes = (opType, instead) => (model) => {
  for (const node of nodesOf(model.graph)) if (node.opType === opType) node.opType = instead;
};

export const crashesOnPair = (first, second) => (model) => {
  const nodes = nodesOf(model.graph);
  const results = nodes.flatMap(({ opType, output }) => (opType === first ? output : []));
  if (nodes.some(({ opType, input }) => opType === second && input.some((name) => results.includes(name))))
    throw Object.assign(new Error("segmentation fault"), { crashed: true });
};

export const hangsOn = (opType) => (model) =>
  nodesOf(model.graph).some((node) => node.opType === opType) ? new Promise(() => {}) : undefined;

export const stopsAtOpset = (highest) => (model) => {
  if (model.opsetImport.some(({ domain, version }) => !domain && version > highest)) throw new Error("error 3");
};

/** A runner. `files` lists each file that it got, and `accepted` those that it ran. */
export function runtimeWith(...faults) {
  const runner = async (handle, inputs) => {
    const bytes = await save(handle);
    const file = Buffer.from(bytes).toString("base64");
    runner.files.push(file);
    const model = objectFromModel(bytes);
    for (const fault of faults) await fault(model);
    const outputs = await runInOnnxruntime(modelFromObject(model), inputs);
    runner.accepted.push(file);
    return outputs;
  };
  return Object.assign(runner, { files: [], accepted: [] });
}

export const modelOf = (graph, opset = 18) => modelFromText(`<ir_version: 8, opset_import: ["": ${opset}]> ${graph}`);

export const NETWORK = modelOf(`g (float[1,2,6,6] x) => (float[1,72] y)
  <float[2,2,3,3] w = {${Array.from({ length: 36 }, (_, i) => (Math.sin(i * i) / 3).toFixed(3))}}, int64[2] s = {1, 72}> {
  a = Conv<pads = [1, 1, 1, 1]>(x, w)
  b = Mish(a)
  c = Conv<pads = [2, 2, 2, 2], dilations = [2, 2]>(b, w)
  d = Softsign(c)
  e = Sub(d, a)
  f = Abs(e)
  h = Mul(f, d)
  i = HardSwish(h)
  j = Mul(i, b)
  k = Reshape(j, s)
  y = Softmax(k)
}`);

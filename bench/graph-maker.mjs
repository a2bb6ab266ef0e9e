import { closeSync, openSync, writeSync } from "node:fs";
import { basename } from "node:path";
import protobuf from "protobufjs";

const ModelProto = protobuf.loadSync("proto/onnx.proto").lookupType("onnx.ModelProto");
const TYPE = { float: 1, uint8: 2, int32: 6, int64: 7, bool: 9 };

export const tensorInfo = (name, dims, type = "float") => ({
  name,
  type: {
    tensorType: {
      elemType: TYPE[type],
      shape: { dim: dims.map((dim) => (typeof dim === "number" ? { dimValue: dim } : { dimParam: dim })) },
    },
  },
});

function attributeOf([name, value]) {
  if (Array.isArray(value)) return { name, type: 7, ints: value };
  if (typeof value === "number") return { name, type: 2, i: value };
  return value.node ? { name, type: 5, g: value } : { name, type: 4, t: value };
}

let drawn = 0;

export function resetWeights() {
  drawn = 0;
}

/** A float tensor of small values that follow a fixed formula. */
export function floats(dims, field = "rawData") {
  const values = new Float32Array(dims.reduce((a, b) => a * b, 1));
  const period = Math.min(values.length, 1009);
  for (let i = 0; i < period; i++) values[i] = Math.sin(++drawn) / Math.sqrt(dims[0] ?? 1);
  for (let filled = period; filled < values.length; filled *= 2) values.copyWithin(filled, 0, filled);
  return { dataType: TYPE.float, dims, [field]: field === "rawData" ? new Uint8Array(values.buffer) : values };
}

/** Bytes for packed weights, by the same formula. */
export const packed = (dims) => ({
  dataType: TYPE.uint8,
  dims,
  rawData: floats([dims.reduce((a, b) => a * b) / 4]).rawData,
});

/** Calls `make` with a function that moves a tensor's data into the file `path`.data. */
export function withDataFile(path, make) {
  const descriptor = openSync(`${path}.data`, "w");
  let offset = 0;
  const result = make(({ dataType, dims, rawData }) => {
    const place = { location: `${basename(path)}.data`, offset, length: rawData.length };
    offset += writeSync(descriptor, rawData);
    const externalData = Object.entries(place).map(([key, value]) => ({ key, value: String(value) }));
    return { dataType, dims, dataLocation: 1, externalData };
  });
  closeSync(descriptor);
  return result;
}

/** Collects the nodes and initializers of one graph, named as PyTorch's exporter names them. */
export class GraphMaker {
  node = [];
  initializer = [];

  constructor(scope = "/model") {
    this.scope = scope;
  }

  /** Returns the name of the first output. */
  add(operator, input, attributes = {}, outputCount = 1) {
    const [, domain, opType] = /^(?:(.*)\.)?(.*)$/.exec(operator);
    const name = `${this.scope}/${opType}_${this.node.length}`;
    this.node.push({
      name,
      opType,
      domain,
      input,
      output: Array.from({ length: outputCount }, (_, i) => `${name}_output_${i}`),
      attribute: Object.entries(attributes).map(attributeOf),
    });
    return `${name}_output_0`;
  }

  stored(tensor) {
    const name = `${this.scope}.weight_${this.initializer.length}`;
    this.initializer.push({ ...tensor, name });
    return name;
  }

  ints(...values) {
    return this.stored({ dataType: TYPE.int64, dims: [values.length], int64Data: values });
  }

  scalar(value) {
    return this.add("Constant", [], { value: { dataType: TYPE.float, dims: [], floatData: [value] } });
  }

  graph(input, output) {
    return { name: this.scope, node: this.node, initializer: this.initializer, input, output };
  }
}

export function encode(graph, opset, functions = []) {
  const domains = new Set(graph.node.flatMap(({ domain }) => domain ?? []));
  const opsetImport = [{ domain: "", version: opset }, ...Array.from(domains, (domain) => ({ domain, version: 1 }))];
  const irVersion = opset > 22 ? 11 : 8;
  return ModelProto.encode({
    irVersion,
    opsetImport,
    graph,
    functions: functions.map((body) => ({ ...body, domain: "local", opsetImport })),
  }).finish();
}

/** A model from `x` to one output of the same shape. */
export function modelOf(dims, opset, fill, functions) {
  const maker = new GraphMaker();
  fill(maker, "x");
  maker.node.at(-1).output = ["y"];
  return encode(maker.graph([tensorInfo("x", dims)], [tensorInfo("y", dims)]), opset, functions);
}

export function repeat(times, x, step) {
  let value = x;
  for (let i = 0; i < times; i++) value = step(value, i);
  return value;
}

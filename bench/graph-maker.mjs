import protobuf from "protobufjs";

const ModelProto = protobuf.loadSync("proto/onnx.proto").lookupType("onnx.ModelProto");
const TYPE = { float: 1, int64: 7, bool: 9 };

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

/** Collects the nodes and initializers of one graph, named as PyTorch's exporter names them. */
export class GraphMaker {
  node = [];
  initializer = [];

  constructor(scope = "/model") {
    this.scope = scope;
  }

  add(operator, input, attributes = {}) {
    const [opType, domain] = operator.split(".").reverse();
    const name = `${this.scope}/${opType}_${this.node.length}`;
    this.node.push({
      name,
      opType,
      domain,
      input,
      output: [`${name}_output_0`],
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
  const opsetImport = [
    { domain: "", version: opset },
    ...(functions.length > 0 ? [{ domain: "local", version: 1 }] : []),
  ];
  const irVersion = opset > 22 ? 11 : 8;
  return ModelProto.encode({
    irVersion,
    opsetImport,
    graph,
    functions: functions.map((body) => ({ ...body, domain: "local", opsetImport })),
  }).finish();
}

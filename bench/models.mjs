// The benchmark's models. Each maker gets the path to write, and may put other files beside it.
// Those that take a second argument call it on the number that sets their size, so that they can be made smaller.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { customOperators } from "./custom-operators.mjs";
import { decoder, recurrent, traced } from "./exported-models.mjs";
import { floats, GraphMaker, modelOf, repeat, tensorInfo, withDataFile } from "./graph-maker.mjs";

/** Layers as current exporters write them, with native operators. */
const NATIVE = {
  norm: (g, x, width) => g.add("LayerNormalization", [x, g.stored(floats([width])), g.stored(floats([width]))]),
  gelu: (g, x) => g.add("Gelu", [x]),
  attend: (g, q, k, v) => g.add("Attention", [q, k, v]),
};

/** The same layers as older exporters spell them, at opset 13. */
const SPELLED = {
  norm(g, x, width) {
    const centred = g.add("Sub", [x, g.add("ReduceMean", [x], { axes: [-1] })]);
    const variance = g.add("ReduceMean", [g.add("Pow", [centred, g.scalar(2)])], { axes: [-1] });
    const normal = g.add("Div", [centred, g.add("Sqrt", [g.add("Add", [variance, g.scalar(1e-5)])])]);
    return g.add("Add", [g.add("Mul", [normal, g.stored(floats([width]))]), g.stored(floats([width]))]);
  },
  gelu(g, x) {
    const gate = g.add("Add", [g.add("Erf", [g.add("Div", [x, g.scalar(Math.SQRT2)])]), g.scalar(1)]);
    return g.add("Mul", [g.add("Mul", [x, gate]), g.scalar(0.5)]);
  },
  attend(g, q, k, v, headSize) {
    const scores = g.add("MatMul", [q, g.add("Transpose", [k], { perm: [0, 1, 3, 2] })]);
    return g.add("MatMul", [
      g.add("Softmax", [g.add("Div", [scores, g.scalar(Math.sqrt(headSize))])], { axis: -1 }),
      v,
    ]);
  },
};

function transformer(layers, width, heads, spelling, opset) {
  return modelOf(["batch", "tokens", width], opset, (g, input) => {
    const dense = (x, from, to) => g.add("MatMul", [x, g.stored(floats([from, to]))]);
    const swap = (x) => g.add("Transpose", [x], { perm: [0, 2, 1, 3] });
    const split = (x) => swap(g.add("Reshape", [dense(x, width, width), g.ints(0, 0, heads, width / heads)]));
    return repeat(layers, input, (x) => {
      const normal = spelling.norm(g, x, width);
      const attended = spelling.attend(g, split(normal), split(normal), split(normal), width / heads);
      const mixed = g.add("Add", [x, dense(g.add("Reshape", [swap(attended), g.ints(0, 0, width)]), width, width)]);
      const hidden = spelling.gelu(g, dense(spelling.norm(g, mixed, width), width, 4 * width));
      return g.add("Add", [mixed, dense(hidden, 4 * width, width)]);
    });
  });
}

const mish = (g, x, isSpelled) =>
  isSpelled ? g.add("Mul", [x, g.add("Tanh", [g.add("Softplus", [x])])]) : g.add("Mish", [x]);

const chain = (blocks, isSpelled) =>
  modelOf(["batch", 4], 18, (g, input) =>
    repeat(blocks, input, (x) =>
      g.add("Add", [
        x,
        g.add("Sin", [g.add("Neg", [mish(g, g.add("MatMul", [x, g.stored(floats([4, 4]))]), isSpelled)])]),
      ]),
    ),
  );

function calls(count) {
  const body = new GraphMaker("block");
  const output = body.add("Add", ["a", body.add("Softsign", [body.add("MatMul", ["a", "w"])])]);
  const block = { name: "Block", input: ["a", "w"], output: [output], node: body.node };
  return modelOf(
    ["batch", 8],
    18,
    (g, input) => repeat(count, input, (x) => g.add("local.Block", [x, g.stored(floats([8, 8]))])),
    [block],
  );
}

/** The official parser stops at about 33 levels. */
function nested(towers, depth) {
  const branchOf = (scope, x, condition, level) => {
    const g = new GraphMaker(scope);
    const y = g.add("Mish", [x]);
    return g.graph([], [tensorInfo(level > 0 ? choose(g, y, condition, level - 1) : y, [4])]);
  };
  let branches = 0;
  const choose = (g, x, condition, level) =>
    g.add("If", [condition], {
      then_branch: branchOf(`/then${branches++}`, x, condition, level),
      else_branch: branchOf(`/else${branches++}`, x, condition, 0),
    });
  return modelOf([4], 18, (g, input) => {
    const condition = g.add("Greater", [g.add("ReduceSum", [input], { keepdims: 0 }), g.scalar(0)]);
    return repeat(towers, input, (x) => choose(g, x, condition, depth));
  });
}

const fan = (users, isSpelled) =>
  modelOf(["batch", 4], 18, (g, x) => repeat(users, x, (sum) => g.add("Add", [sum, mish(g, x, isSpelled)])));

const layered = (layers, width, weight, isSpelled = false) =>
  modelOf(["batch", width], 18, (g, input) =>
    repeat(layers, input, (x, i) => mish(g, g.add("MatMul", [x, weight(g, i)]), isSpelled)),
  );

/** 8 GiB in one data file, which the native and the spelled model share. */
function external(path, isSpelled) {
  const [layers, width] = [128, 4096];
  const weight = floats([width, width]);
  return withDataFile(path, (moved) => layered(layers, width, (g) => g.stored(moved(weight)), isSpelled));
}

const file = (make) => (path, scaled) => writeFileSync(path, make(scaled, path));

export const MODELS = {
  transformer: file(() => transformer(12, 64, 4, NATIVE, 23)),
  "transformer-13": file(() => transformer(12, 64, 4, SPELLED, 13)),
  "transformer-large": file(() => transformer(12, 768, 12, NATIVE, 23)),
  "transformer-large-13": file(() => transformer(12, 768, 12, SPELLED, 13)),
  "transformer-deep": file((scaled) => transformer(scaled(2000), 8, 2, NATIVE, 23)),
  "transformer-deep-13": file(() => transformer(2000, 8, 2, SPELLED, 13)),
  "transformer-200": file((scaled) => transformer(scaled(200), 8, 2, NATIVE, 23)),
  calls: file(() => calls(20_000)),
  nested: file(() => nested(300, 28)),
  fan: file(() => fan(100_000, false)),
  "fan-spelled": file(() => fan(50_000, true)),
  "constant-weights": file(() => layered(32, 2048, (g) => g.add("Constant", [], { value: floats([2048, 2048]) }))),
  "float-data": file(() => layered(32, 2048, (g) => g.stored(floats([2048, 2048], "floatData")))),
  "chain-100k": file((scaled) => chain(scaled(20_000), false)),
  "chain-100k-spelled": file((scaled) => chain(scaled(20_000), true)),
  "chain-1m": file(() => chain(200_000, false)),
  "chain-1m-spelled": file(() => chain(200_000, true)),
  "external-8gib": file((_, path) => external(path, false)),
  "external-8gib-spelled": file((_, path) => external(path, true)),
  traced: file(() => traced(12, 32)),
  "traced-large": file((scaled) => traced(scaled(30), 512)),
  "traced-deep": file((scaled) => traced(scaled(2000), 4)),
  decoder: file((scaled, path) => decoder(path, scaled(30), 1024)),
  "decoder-4gb": file((_, path) => decoder(path, 32, 4096)),
  recurrent: file((scaled) => recurrent(scaled(1024), 16)),
  custom: file((scaled, path) => customOperators(path, scaled(100), false)),
  "custom-spelled": file((scaled, path) => customOperators(path, scaled(100), true)),
  folder(path) {
    mkdirSync(path);
    for (let i = 0; i < 500; i++) writeFileSync(join(path, `${i}.onnx`), transformer(1 + (i % 4), 16, 2, NATIVE, 23));
  },
};

/** A .npy file of shape [1, 32, width], for `run`. */
export function writeInput(path, width) {
  const header = `{'descr': '<f4', 'fortran_order': False, 'shape': (1, 32, ${width}), }`.padEnd(117);
  writeFileSync(
    path,
    Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}\n`, "latin1"), floats([1, 32, width]).rawData]),
  );
}

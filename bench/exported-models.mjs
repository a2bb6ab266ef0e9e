// Models in the forms that exporters leave: traced, quantised for ONNX Runtime, and recurrent.
import { encode, floats, GraphMaker, modelOf, packed, repeat, tensorInfo, withDataFile } from "./graph-maker.mjs";

/** Blocks of Conv and BatchNormalization, with a gate whose shapes are computed and whose weight is transposed. */
export function traced(blocks, channels) {
  return modelOf(["batch", channels, 8, 8], 17, (g, input) => {
    const vector = () => g.stored(floats([channels]));
    const list = (...values) => g.add("Constant", [], { value_ints: values });
    return repeat(blocks, input, (x) => {
      const filtered = g.add("Conv", [x, g.stored(floats([channels, channels, 3, 3]))], { pads: [1, 1, 1, 1] });
      const normal = g.add("BatchNormalization", [filtered, vector(), vector(), vector(), g.add("Exp", [vector()])]);
      const active = g.add("Relu", [normal]);
      const batch = g.add("Slice", [g.add("Shape", [active]), list(0), list(1)]);
      const reshaped = (value, ...sizes) =>
        g.add("Reshape", [value, g.add("Concat", [batch, list(...sizes)], { axis: 0 })]);
      const pooled = reshaped(g.add("GlobalAveragePool", [active]), -1);
      const mixed = g.add("MatMul", [pooled, g.add("Transpose", [g.stored(floats([channels, channels]))])]);
      const gate = g.add("Sigmoid", [g.add("Cast", [g.add("Add", [mixed, vector()])], { to: 1 })]);
      return g.add("Add", [x, g.add("Mul", [active, reshaped(gate, channels, 1, 1)])]);
    });
  });
}

const HEAD_SIZE = 128;
const BLOCK_SIZE = 32;

/** A language model's layers with 4-bit weights, in ONNX Runtime's own operators. The weights go into a data file. */
export function decoder(path, layers, width) {
  const g = new GraphMaker();
  const [heads, sharedHeads, hidden] = [width / HEAD_SIZE, width / HEAD_SIZE / 4, 3.5 * width];
  const cache = (name, length) => tensorInfo(name, ["batch", sharedHeads, length, HEAD_SIZE]);
  const inputs = [
    tensorInfo("x", ["batch", "tokens", width]),
    tensorInfo("lengths", ["batch"], "int32"),
    tensorInfo("total_length", [], "int32"),
  ];
  const outputs = [];
  const y = withDataFile(path, (moved) => {
    const stored = (tensor) => g.stored(moved(tensor));
    const rotations = [0, 1].map(() => stored(floats([4096, HEAD_SIZE / 2])));
    const norm = (x) => g.add("SimplifiedLayerNormalization", [x, stored(floats([width]))]);
    const dense = (x, K, N) => {
      const weights = [packed([N, K / BLOCK_SIZE, BLOCK_SIZE / 2]), floats([(N * K) / BLOCK_SIZE])].map(stored);
      return g.add("com.microsoft.MatMulNBits", [x, ...weights], { K, N, bits: 4, block_size: BLOCK_SIZE });
    };
    return repeat(layers, "x", (x, layer) => {
      const normal = norm(x);
      const projected = [heads, sharedHeads, sharedHeads].map((count) => dense(normal, width, count * HEAD_SIZE));
      const past = [`past.${layer}.key`, `past.${layer}.value`];
      const attended = g.add(
        "com.microsoft.GroupQueryAttention",
        [...projected, ...past, "lengths", "total_length", ...rotations],
        { num_heads: heads, kv_num_heads: sharedHeads, do_rotary: 1 },
        3,
      );
      const present = g.node.at(-1).output.slice(1);
      inputs.push(...past.map((name) => cache(name, "past")));
      outputs.push(...present.map((name) => cache(name, "total")));
      const mixed = g.add("Add", [x, dense(attended, width, width)]);
      const mixedNormal = norm(mixed);
      const gate = g.add("com.microsoft.QuickGelu", [dense(mixedNormal, width, hidden)]);
      return g.add("Add", [mixed, dense(g.add("Mul", [gate, dense(mixedNormal, width, hidden)]), hidden, width)]);
    });
  });
  return encode(g.graph(inputs, [tensorInfo(y, ["batch", "tokens", width]), ...outputs]), 21);
}

/** One LSTM over a fixed number of steps. */
export const recurrent = (steps, width) =>
  modelOf([steps, 1, width], 17, (g, x) => {
    const weights = [0, 1].map(() => g.stored(floats([1, 4 * width, width])));
    return g.add("Reshape", [g.add("LSTM", [x, ...weights], { hidden_size: width }), g.ints(steps, 1, width)]);
  });

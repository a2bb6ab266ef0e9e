import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import { RETIRED_SINCE } from "../../schema/retired.ts";
import { elementTypeOfOnnxName } from "../../tensor/element-type.ts";
import { RETIRED_DEFINITIONS } from "../functions/retired.ts";
import { alongAxis, constantNumbers, frontAxis, range } from "../shapes.ts";
import { type Adapter, type Crossing, dynamic, removed, restate } from "./adapter.ts";

// The steps into opset 7 and before, and those out of the experimental operators. Models are raised across them, and never lowered.

const raising = (operators: string, boundary: number, up?: Crossing): Adapter => ({
  operators: operators.split(/\s+/),
  boundary,
  up,
});

const IN_PLACE = `Abs Add BatchNormalization Ceil Clip Div Dropout Elu Exp Floor HardSigmoid InstanceNormalization LeakyRelu
  Log Max Mean Min Mul Neg PRelu Reciprocal Relu Sigmoid Sqrt Sub Sum Tanh`;

const has =
  (name: string) =>
  (node: Node): boolean =>
    node.attribute(name) !== undefined;

/** The second operand was aligned at `axis`, and is now aligned at the end. */
const alignedOperand: Crossing = {
  applies: (node) => has("axis")(node) && node.int("broadcast") !== 0,
  body(op, node) {
    const [a, b] = [node.input(0), node.input(1)];
    const rank = op.rankOf(b);
    const missing = op.rankOf(a) - frontAxis(op, a, node.int("axis")) - rank;
    const axes = range(Math.max(0, missing)).map((i) => rank + i);
    return op.call(node.opType, [a, axes.length > 0 ? op.Unsqueeze(b, axes) : b]);
  },
};

/** A vector of slopes was one for each channel. */
const channelSlope: Crossing = {
  applies: (node, facts) => facts.shape(node.input(1))?.length === 1,
  body(op, node) {
    const rank = op.rankOf(node.input(0));
    return restate(op, node, [node.input(0), rank > 2 ? alongAxis(op, node.input(1), 1, rank) : node.input(1)]);
  },
};

const scaleList: Crossing = {
  body: (op, node) =>
    restate(op, node, node.inputs, {
      mode: node.string("mode").replace("bilinear", "linear"),
      scales: [1, 1, node.float("height_scale"), node.float("width_scale")],
    }),
};

const typeCode: Crossing = {
  body(op, node) {
    const to = elementTypeOfOnnxName(node.string("to").toLowerCase());
    return restate(op, node, node.inputs, { to: to ?? refuse("unknown-type", "Cast names a type that is unknown") });
  },
};

const integerNorm: Crossing = {
  applies: has("p"),
  body: (op, node) =>
    Number.isInteger(node.float("p"))
      ? restate(op, node, node.inputs, { p: node.float("p") })
      : removed(op, `${node.opType} with a fractional p`),
};

const splitAttribute: Crossing = {
  applies: (node) => node.inputs[1] !== undefined,
  body: (op, node) =>
    restate(op, node, [node.input(0)], {
      split: constantNumbers(op.facts, node.input(1)) ?? dynamic(op, node, "split"),
    }),
};

const tileRepeats: Crossing = {
  body(op, node) {
    const data = node.input(0);
    const [[count], [axis]] = [1, 2].map((i) => constantNumbers(op.facts, node.input(i)) ?? dynamic(op, node, "tiles"));
    const repeats = range(op.rankOf(data)).map((i) => (i === frontAxis(op, data, axis) ? count : 1));
    return op.call("Tile", [data, op.ints(repeats)]);
  },
};

export const legacyAdapters = (): Adapter[] => [
  raising("Add Sub Mul Div Pow And Or Xor Equal Greater Less", 7, alignedOperand),
  raising("PRelu", 7, channelSlope),
  raising("Upsample", 7, scaleList),
  raising("AveragePool BatchNormalization Dropout Gemm GRU LSTM RNN", 7),
  raising(IN_PLACE, 6),
  raising("Cast", 6, typeCode),
  raising("Selu", 6, {
    body: (op, node) => restate(op, node, node.inputs, { alpha: node.float("alpha"), gamma: node.float("gamma") }),
  }),
  raising("Tile", 6, tileRepeats),
  raising("Reshape", 5, { body: (op, node) => op.Reshape(node.input(0), node.require("ints", "shape")) }),
  raising("Concat", 4, { body: (op, node) => restate(op, node, node.inputs, { axis: node.int("axis", 1) }) }),
  raising("GRU", 3),
  raising("GlobalLpPool LpPool", 2, integerNorm),
  raising("Pad", 2, { body: (op, node) => restate(op, node, node.inputs, { pads: node.require("ints", "paddings") }) }),
  raising("Split", 2, splitAttribute),
  ...RETIRED_DEFINITIONS.map(({ opType, documented }) => raising(opType, RETIRED_SINCE, { body: documented })),
];

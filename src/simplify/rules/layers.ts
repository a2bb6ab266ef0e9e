import { settingsOf } from "../../graph/builder.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";
import { padsToSame, windowsOf } from "../../operators/window.ts";
import { isWorkingFloat } from "../../tensor/element-type.ts";
import { numbersOf, type Shape, sizeOf } from "../../tensor/tensor.ts";
import { storedOf } from "../folder.ts";
import { type Match, type Rule, rule } from "../rule.ts";
import { orderOf } from "./layout.ts";
import { isAll } from "./no-effect.ts";

// What folds into Conv, ConvTranspose and Gemm. Each has its output channels on axis 1.

const LAYERS = ["Conv", "ConvTranspose", "Gemm"];

/** A layer whose weights and bias are stored. */
interface Layer {
  readonly node: Node;
  readonly weights: Shape;
  readonly channels: number;
}

function layerOf(op: Match, value: Value | undefined): Layer | undefined {
  // Before opset 7 the arithmetic on the weights does not broadcast.
  const node = op.opset >= 7 ? op.soleProducer(value, ...LAYERS) : undefined;
  const weights = node && storedOf(node.input(1));
  if (!node || !weights || !isWorkingFloat(weights.type) || sizeOf(weights.shape) === 0) return undefined;
  if (node.inputs[2] && !storedOf(node.inputs[2])) return undefined;
  const { shape } = weights;
  if (node.is("Gemm")) return { node, weights: shape, channels: shape[node.int("transB") ? 0 : 1] };
  return { node, weights: shape, channels: node.is("Conv") ? shape[0] : shape[1] * node.int("group") };
}

/** The weights with those of each output channel multiplied by an entry of `factors`. */
function scaledWeights(op: Match, { node, weights }: Layer, factors: Value): Value {
  const groups = node.is("ConvTranspose") ? node.int("group") : 1;
  if (groups > 1) {
    const grouped = op.Reshape(node.input(1), [groups, -1, weights[1], sizeOf(weights.slice(2))]);
    return op.Reshape(op.Mul(grouped, op.Reshape(factors, [groups, 1, -1, 1])), weights);
  }
  const channelAxis = node.is("Conv") || node.get("int", "transB") ? 0 : 1;
  const alongChannels = weights.map((_, axis) => (axis === channelAxis ? -1 : 1));
  return op.Mul(node.input(1), op.Reshape(factors, alongChannels));
}

/** The layer with its result multiplied by `factors` and then moved by `offsets`. Each has an entry for each channel. */
function withAffine(
  op: Match,
  layer: Layer,
  factors: Value | undefined,
  offsets: Value | undefined,
): Value | undefined {
  const { node } = layer;
  if (node.is("Gemm") && node.float("beta") !== 1) return undefined;
  let bias = node.inputs[2];
  if (factors) bias &&= op.Mul(bias, factors);
  if (offsets) bias = bias ? op.Add(bias, offsets) : offsets;
  const weights = factors ? scaledWeights(op, layer, factors) : node.input(1);
  return op.call(node.opType, [node.input(0), weights, bias], settingsOf(node));
}

/** Scaled 16-bit weights would be rounded a second time, and could overflow. */
const mayBeScaled = (op: Match, value: Value): boolean => /^float(32|64)$/.test(op.facts.element(value) ?? "");

/** Beyond this, a scaled weight may overflow where the scaled result did not. */
const LARGEST_FACTOR = 1e12;

function entriesOf(value: Value | undefined): number[] | undefined {
  const stored = value && storedOf(value);
  return stored && numbersOf(stored.read());
}

function batchNormalization(op: Match, node: Node): Value | undefined {
  const [data, scale, bias, mean, variance] = [0, 1, 2, 3, 4].map((index) => node.input(index));
  const isInference = node.outputs.length === 1 && node.int("training_mode", 0) === 0 && node.int("spatial", 1) === 1;
  const layer = isInference && mayBeScaled(op, data) ? layerOf(op, data) : undefined;
  const fits = (value: Value): boolean =>
    storedOf(value)?.shape.join() === `${layer?.channels}` && op.facts.element(value) === op.facts.element(data);
  if (!layer || ![scale, bias, mean, variance].every(fits)) return undefined;
  const [epsilon, scales] = [node.float("epsilon"), entriesOf(scale) ?? []];
  if (!entriesOf(variance)?.every((entry, i) => Math.abs(scales[i]) / Math.sqrt(entry + epsilon) < LARGEST_FACTOR))
    return undefined;
  const factors = op.call("Div", [scale, op.call("Sqrt", [op.Add(variance, op.scalarLike(epsilon, data))])]);
  return withAffine(op, layer, factors, op.Sub(bias, op.Mul(mean, factors)));
}

/** A stored operand as a vector over the layer's channels, if it varies along no other axis. */
function channelVector(op: Match, operand: Value, { weights, channels }: Layer): Value | undefined {
  const shape = storedOf(operand)?.shape;
  if (!shape || shape.length > weights.length) return undefined;
  const channelAxis = shape.length - weights.length + 1;
  if (!shape.every((size, axis) => size === 1 || (axis === channelAxis && size === channels))) return undefined;
  const vector = op.Reshape(operand, [-1]);
  return sizeOf(shape) === channels ? vector : op.call("Tile", [vector, op.ints([channels])]);
}

function arithmetic(op: Match, node: Node): Value | undefined {
  const [data, operand] =
    traitsOf(node).commutative && storedOf(node.input(0)) ? node.inputs.toReversed() : node.inputs;
  const layer = operand && storedOf(operand) ? layerOf(op, data) : undefined;
  const vector = layer && channelVector(op, operand as Value, layer);
  if (!layer || !vector) return undefined;
  if (node.is("Add")) return withAffine(op, layer, undefined, vector);
  if (node.is("Sub")) return withAffine(op, layer, undefined, op.call("Neg", [vector]));
  const isModerate = (entry: number): boolean => Math.abs(node.is("Mul") ? entry : 1 / entry) < LARGEST_FACTOR;
  if (!mayBeScaled(op, vector) || !entriesOf(operand)?.every(isModerate)) return undefined;
  return withAffine(op, layer, node.is("Mul") ? vector : op.call("Reciprocal", [vector]), undefined);
}

function paddedConv(op: Match, node: Node): Value | undefined {
  const pad = op.soleProducer(node.inputs[0], "Pad");
  const pads = pad && !pad.inputs[3] ? op.listOf(pad, "pads", 1) : undefined;
  if (!pad || !pads || pad.string("mode") !== "constant" || padsToSame(node)) return undefined;
  const isZero = pad.inputs[2] ? isAll(op, pad.inputs[2], 0) : pad.float("value", 0) === 0;
  const rank = pads.length / 2;
  if (!isZero || rank < 3 || !pads.every((size, i) => (i % rank < 2 ? size === 0 : size >= 0))) return undefined;
  const windows = windowsOf(node, new Array<number>(rank - 2).fill(1));
  const merged = [
    ...windows.map(({ before }, i) => before + pads[2 + i]),
    ...windows.map(({ after }, i) => after + pads[rank + 2 + i]),
  ];
  return op.call("Conv", node.inputs.with(0, pad.input(0)), { ...settingsOf(node), auto_pad: undefined, pads: merged });
}

function gemm(op: Match, node: Node): Value | undefined {
  const [product, bias] = storedOf(node.input(0)) ? node.inputs.toReversed() : node.inputs;
  const matMul = bias && storedOf(bias) && op.opset >= 7 ? op.soleProducer(product, "MatMul") : undefined;
  if (!matMul || !bias || !matMul.inputs.every((input) => input && op.facts.shape(input)?.length === 2))
    return undefined;
  if (!isWorkingFloat(op.facts.element(bias)) || !op.haveSameShape(product as Value, node.outputs[0])) return undefined;
  // An inner size that may be 0 is left to MatMul, since a Gemm would then have to give its bias alone.
  const inner = [op.facts.shape(matMul.input(0))?.[1], op.facts.shape(matMul.input(1))?.[0]];
  return inner.some((size) => typeof size === "number" && size > 0)
    ? op.call("Gemm", [...matMul.inputs, bias])
    : undefined;
}

function transposedGemm(op: Match, node: Node): Value | undefined {
  for (const [index, name] of ["transA", "transB"].entries()) {
    const { producer } = node.input(index);
    const isSwap = producer?.is("Transpose") && orderOf(op, producer)?.join() === "1,0";
    const source = isSwap ? op.soleProducer(node.input(index), "Transpose")?.input(0) : undefined;
    if (source)
      return op.call("Gemm", node.inputs.with(index, source), { ...settingsOf(node), [name]: !node.int(name) });
  }
  return undefined;
}

export const layerRules = (): Rule[] => [
  rule("fold BatchNormalization into a layer", ["BatchNormalization"], batchNormalization),
  rule("fold a scale into a layer", ["Mul", "Div"], arithmetic),
  rule("fold a bias into a layer", ["Add", "Sub"], arithmetic),
  rule("fold zero padding into Conv", ["Conv"], paddedConv),
  rule("write MatMul and Add as Gemm", ["Add"], gemm),
  rule("fold a transpose into Gemm", ["Gemm"], transposedGemm),
];

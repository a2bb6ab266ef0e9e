import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { sizeOf, tensorOf } from "../../tensor/tensor.ts";
import { inWorkingType } from "../functions/precision.ts";
import { sizeAt } from "../functions/sizes.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { axisSizes } from "../parameters.ts";
import { reshaped } from "../reshape.ts";
import { checkedAxis, constantNumbers, fixedSize, range, swapping } from "../shapes.ts";
import { unknownSize } from "../versions/adapter.ts";
import { paddedWindows, tapPlaces } from "./sliding.ts";

/** Up to this length one matrix is faster than several small ones. */
const LONGEST_SINGLE_STEP = 512;
/** A prime length cannot be split, and its matrix grows with the square. */
const LONGEST_PRIME = 2048;
/** A split transform stores four numbers for each sample. */
const LONGEST_TRANSFORM = 2 ** 22;

/** A transform without normalisation. A number has one part if it is real and two if it is complex. */
interface Transform {
  readonly length: number;
  /** -1 forward and 1 backward. */
  readonly sign: number;
  /** How many samples are given, and the parts of each. The others are zero. */
  readonly from: readonly [count: number, parts: number];
  /** How many bins are wanted, and the parts of each. */
  readonly to: readonly [count: number, parts: number];
}

/** What a unit in one part adds to another part when it is turned by `steps` of `length` in a circle. */
function rotation({ length, sign }: Transform, steps: number, from: number, to: number): number {
  const quarters = (4 * sign * (steps % length)) / length + from - to;
  const cosine = Math.cos((quarters * Math.PI) / 2);
  return Number.isInteger(quarters) ? Math.round(cosine) : cosine;
}

function table(op: Primitives, like: Value, shape: number[], entry: (index: number) => number): Value {
  const entries = Float64Array.from({ length: sizeOf(shape) }, (_, index) => entry(index));
  return op.constant(tensorOf(op.elementOf(like), shape, entries));
}

function byMatrix(op: Primitives, signals: Value, transform: Transform): Value {
  const { length, from, to } = transform;
  if (length > LONGEST_PRIME)
    refuse("conversion-limit", `the length has a prime factor above ${LONGEST_PRIME}`, "use another length");
  const [rows, columns] = [sizeOf(from), sizeOf(to)];
  const matrix = table(op, signals, [rows, columns], (index) => {
    const [row, column] = [Math.floor(index / columns), index % columns];
    return rotation(transform, Math.floor(row / from[1]) * Math.floor(column / to[1]), row % from[1], column % to[1]);
  });
  return op.call("MatMul", [op.Reshape(signals, [-1, rows]), matrix]);
}

/** The spectra of signals that follow each other, in any shape. A long one is split as Cooley and Tukey do. */
function transformed(op: Primitives, signals: Value, transform: Transform): Value {
  const { length, sign, from, to } = transform;
  const first = range(Math.floor(Math.sqrt(length)) + 1).findLast((factor) => length % factor === 0) ?? 1;
  if (length <= LONGEST_SINGLE_STEP || first === 1) return byMatrix(op, signals, transform);
  const second = length / first;
  const swapped = (data: Value, shape: number[]): Value => op.Transpose(op.Reshape(data, [-1, ...shape]), [0, 2, 1, 3]);
  const step = (data: Value, size: number, parts: number, resultParts: number): Value =>
    transformed(op, data, { length: size, sign, from: [size, parts], to: [size, resultParts] });
  const missing = { span: 1, stride: 1, dilation: 1, before: 0, after: length - from[0] };
  const whole = paddedWindows(op, op.Reshape(signals, [-1, ...from]), [missing], 0, 1);
  const partial = op.Reshape(step(swapped(whole, [first, second, from[1]]), first, from[1], 2), [-1, length, 2]);
  const turned = [0, 1].map((part) => {
    const twiddles = table(op, signals, [length, 2], (index) => {
      const place = Math.floor(index / 2);
      return rotation(transform, Math.floor(place / first) * (place % first), part, index % 2);
    });
    return op.Mul(op.Slice(partial, [part], [part + 1], [2]), twiddles);
  });
  const spectra = step(swapped(op.Add(turned[0], turned[1]), [second, first, 2]), second, 2, to[1]);
  const ordered = op.Reshape(swapped(spectra, [first, second, to[1]]), [-1, length, to[1]]);
  return to[0] < length ? op.Slice(ordered, [0], [to[0]], [1]) : ordered;
}

function parameterOf(op: Primitives, node: Node, input: number): number | undefined {
  if (!node.inputs[input]) return undefined;
  const name = node.signature?.inputs[input].name;
  return (
    constantNumbers(op.facts, node.inputs[input])?.[0] ??
    refuse("dynamic-parameter", `${node.opType} needs a constant ${name} for that`, `export with a fixed ${name}`)
  );
}

const dft: Body = (op, node) =>
  inWorkingType(op, node.input(0), (data) => {
    const rank = op.rankOf(data);
    const axis = checkedAxis(parameterOf(op, node, 2) ?? -2, rank);
    const [samples, parts] = [axis, -1].map((at) => fixedSize(op.facts, data, at) || unknownSize("DFT"));
    const [isInverse, isOneSided] = [node.int("inverse") !== 0, node.int("onesided") !== 0];
    const givesReal = isInverse && isOneSided;
    const length = parameterOf(op, node, 1) ?? (givesReal ? 2 * (samples - 1) : samples);
    if (length < 1) refuse("attribute-range", "dft_length must be positive");
    if (length > LONGEST_TRANSFORM) refuse("conversion-limit", `the DFT is longer than ${LONGEST_TRANSFORM}`);
    const uniqueBins = Math.floor(length / 2) + 1;
    const used = Math.min(samples, givesReal ? uniqueBins : length);
    const to = [isOneSided && !isInverse ? uniqueBins : length, givesReal ? 1 : 2] as const;
    const swap = swapping(rank, axis, rank - 2);
    const signals = op.Transpose(used < samples ? op.Slice(data, [0], [used], [axis]) : data, swap);
    // A bin that stands for its conjugate too counts twice.
    const share = (bin: number): number => (givesReal && bin > 0 && 2 * bin < length ? 2 : 1) / length;
    const scaled = isInverse ? op.Mul(signals, table(op, data, [used, 1], share)) : signals;
    const spectra = transformed(op, scaled, { length, sign: isInverse ? 1 : -1, from: [used, parts], to });
    return op.Transpose(reshaped(op, spectra, [...axisSizes(op, signals).slice(0, -2), ...to]), swap);
  });

const stft: Body = (op, node) => {
  const [given, window] = [node.input(0), node.inputs[2]];
  // PyTorch exports a real signal without the last axis.
  const signal = op.rankOf(given) === 2 ? op.Unsqueeze(given, [2]) : given;
  const span = parameterOf(op, node, 3) ?? (window ? sizeAt(op, window, 0) : sizeAt(op, signal, 1));
  if (typeof span !== "number") return unknownSize("STFT");
  const frame = { span, stride: parameterOf(op, node, 1) ?? 0, dilation: 1, before: 0, after: 0 };
  if (frame.span < 1 || frame.stride < 1) refuse("attribute-range", "frame_step and frame_length must be positive");
  const frames = op.call("Gather", [signal, op.Transpose(tapPlaces(op, signal, frame, 1), [1, 0])], { axis: 1 });
  const windowed = window ? op.Mul(frames, op.Unsqueeze(window, [1])) : frames;
  return op.call("DFT", [windowed, undefined, op.scalar(2, "int64")], { onesided: node.int("onesided") });
};

const melOf = (hertz: number): number => 2595 * Math.log10(1 + hertz / 700);

/** Each band is a triangle over whole bins. Its corners are evenly spaced in mels. */
const melWeightMatrix: Body = (op, node) => {
  const [bands, length, rate, lowest, highest] = range(5).map((input) => parameterOf(op, node, input) ?? 0);
  const corners = range(bands + 2).map((i) => {
    const mel = melOf(lowest) + i * ((melOf(highest) - melOf(lowest)) / (bands + 2));
    return Math.floor(((length + 1) * (700 * (10 ** (mel / 2595) - 1))) / rate);
  });
  const bins = Math.floor(length / 2) + 1;
  const weights = range(bins * bands).map((index) => {
    const [bin, band] = [Math.floor(index / bands), index % bands];
    const [left, peak, right] = corners.slice(band);
    if (bin === peak) return 1;
    return Math.max(0, bin < peak ? (bin - left) / (peak - left) : (right - bin) / (right - peak));
  });
  return op.constant(tensorOf(op.elementOf(node.outputs[0] as Value), [bins, bands], weights));
};

export const spectrumLowerings = (): Lowering[] => [
  lowering("DFT", "as MatMul with sines and cosines", dft),
  lowering("STFT", "as a DFT of gathered frames", stft),
  lowering("MelWeightMatrix", "as a stored matrix", melWeightMatrix),
];

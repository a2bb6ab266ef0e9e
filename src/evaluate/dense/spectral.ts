import { sizeOf, type Tensor, tensorOf, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable } from "../kernel.ts";
import { resolveAxis } from "../loops/axes.ts";
import { soleNumber } from "../loops/elements.ts";
import { FourierTransform } from "./fourier.ts";
import { numbersIn, optionalNumber, requireRank, requireShape, typeAttribute } from "./operands.ts";

/** 1 for a real signal and 2 for a complex one. */
function partsOf({ shape }: Tensor): number {
  const parts = shape[shape.length - 1];
  if (parts !== 1 && parts !== 2) invalid(`the last extent of a signal must be 1 or 2, but its shape is [${shape}]`);
  return parts;
}

function requirePositive(name: string, value: number): number {
  if (!(value > 0)) invalid(`${name} must be positive, not ${value}`);
  return value;
}

const uniqueBins = (length: number): number => Math.floor(length / 2) + 1;

/** Completes the spectrum of a real signal from its lower half. */
function mirrorConjugates(pairs: Float64Array): void {
  const length = pairs.length / 2;
  for (let bin = uniqueBins(length); bin < length; bin++) {
    pairs[2 * bin] = pairs[2 * (length - bin)];
    pairs[2 * bin + 1] = -pairs[2 * (length - bin) + 1];
  }
}

function dft(call: Call): Tensor {
  const { node } = call;
  const x = call.tensor(0);
  requireRank("the input", x, 2, Infinity);
  const parts = partsOf(x);
  const axis = resolveAxis(node.opset < 20 ? node.int("axis") : optionalNumber(call, 2, "axis", -2), x.shape.length);
  if (axis === x.shape.length - 1) invalid("the last axis holds the complex parts and cannot be transformed");
  const isInverse = node.int("inverse") !== 0;
  const isOneSided = node.int("onesided") !== 0;
  const givesReal = isInverse && isOneSided;
  const samples = x.shape[axis];
  const usualLength = givesReal ? 2 * (samples - 1) : samples;
  const length = requirePositive("dft_length", optionalNumber(call, 1, "dft_length", usualLength));
  const bins = isOneSided && !isInverse ? uniqueBins(length) : length;
  const resultParts = givesReal ? 1 : 2;
  const result = zeros(x.type, x.shape.with(axis, bins).with(-1, resultParts));

  const fourier = new FourierTransform(length, isInverse);
  const [source, target] = [x, result].map(numbersIn);
  const inner = sizeOf(x.shape.slice(axis + 1, -1));
  for (let line = 0; line * bins * resultParts < target.length; line++) {
    const pairAt = (extent: number, i: number): number =>
      (Math.floor(line / inner) * extent + i) * inner + (line % inner);
    for (let i = 0; i < Math.min(samples, length); i++) {
      for (let part = 0; part < parts; part++) fourier.signal[2 * i + part] = source[pairAt(samples, i) * parts + part];
    }
    if (givesReal) mirrorConjugates(fourier.signal);
    fourier.run();
    for (let i = 0; i < bins; i++) {
      for (let part = 0; part < resultParts; part++) {
        target[pairAt(bins, i) * resultParts + part] = fourier.spectrum[2 * i + part] / (isInverse ? length : 1);
      }
    }
  }
  return result;
}

function stft(call: Call): Tensor {
  const signal = call.tensor(0);
  requireRank("the signal", signal, 2, 3);
  // PyTorch exports a real signal without the last axis, and ONNX Runtime takes that.
  const parts = signal.shape.length === 2 ? 1 : partsOf(signal);
  const [batch, samples] = signal.shape;
  const step = requirePositive("frame_step", soleNumber(call.tensor(1), "frame_step"));
  const window = call.optional(2);
  const length = requirePositive(
    "frame_length",
    optionalNumber(call, 3, "frame_length", window?.data.length ?? samples),
  );
  requireShape("the window", window, [length]);
  if (length > samples) invalid(`a frame of ${length} samples is longer than the signal of ${samples}`);
  const frames = Math.floor((samples - length) / step) + 1;
  const bins = call.node.int("onesided") ? uniqueBins(length) : length;
  const result = zeros(signal.type, [batch, frames, bins, 2]);

  const fourier = new FourierTransform(length, false);
  const source = numbersIn(signal);
  for (let frame = 0; frame < batch * frames; frame++) {
    const start = Math.floor(frame / frames) * samples + (frame % frames) * step;
    for (let i = 0; i < length; i++) {
      const weight = window ? numbersIn(window)[i] : 1;
      for (let part = 0; part < parts; part++)
        fourier.signal[2 * i + part] = weight * source[(start + i) * parts + part];
    }
    fourier.run();
    numbersIn(result).set(fourier.spectrum.subarray(0, 2 * bins), frame * 2 * bins);
  }
  return result;
}

const melOfHertz = (hertz: number): number => 2595 * Math.log10(1 + hertz / 700);
const hertzOfMel = (mel: number): number => 700 * (10 ** (mel / 2595) - 1);

/** The text does not place the triangles; these are the bins of the standard's test and of ONNX Runtime. */
function melWeightMatrix(call: Call): Tensor {
  const names = ["num_mel_bins", "dft_length", "sample_rate", "lower_edge_hertz", "upper_edge_hertz"];
  const [bands, length, sampleRate, lowest, highest] = names.map((name, i) => soleNumber(call.tensor(i), name));
  const weights = zeros("float64", [uniqueBins(length), bands]);
  const binOf = (hertz: number): number => Math.floor(((length + 1) * hertz) / sampleRate);
  if (![lowest, highest].map(binOf).every((bin) => bin >= 0 && bin < weights.shape[0])) {
    invalid(`the edges ${lowest} and ${highest} Hz must be from 0 to half the sample rate of ${sampleRate}`);
  }
  const melStep = (melOfHertz(highest) - melOfHertz(lowest)) / (bands + 2);
  for (let band = 0; band < bands; band++) {
    const [left, peak, right] = [0, 1, 2].map((i) => binOf(hertzOfMel(melOfHertz(lowest) + (band + i) * melStep)));
    for (let bin = left; bin < peak; bin++) weights.data[bin * bands + band] = (bin - left) / (peak - left);
    weights.data[peak * bands + band] = 1;
    for (let bin = peak; bin < right; bin++) weights.data[bin * bands + band] = (right - bin) / (right - peak);
  }
  const type = call.resultType(typeAttribute(call.node, "output_datatype") ?? "float32");
  return tensorOf(type, weights.shape, numbersIn(weights));
}

export const spectralKernels: KernelTable = { DFT: dft, STFT: stft, MelWeightMatrix: melWeightMatrix };

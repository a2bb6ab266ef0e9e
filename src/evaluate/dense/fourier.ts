import { zeros } from "../../tensor/tensor.ts";

function smallestFactor(length: number): number {
  for (let factor = 2; factor * factor <= length; factor++) if (length % factor === 0) return factor;
  return length;
}

/** Complex numbers as pairs: the real part, then the imaginary part. */
const complexArray = (length: number): Float64Array => zeros("float64", [length, 2]).data as Float64Array;

/** A mixed-radix Cooley-Tukey transform of one length, without normalisation. Fill `signal`, `run`, read `spectrum`. */
export class FourierTransform {
  readonly signal: Float64Array;
  readonly spectrum: Float64Array;
  private readonly length: number;
  private readonly roots: Float64Array;
  private readonly gathered: Float64Array;

  constructor(length: number, isInverse: boolean) {
    this.length = length;
    this.signal = complexArray(length);
    this.spectrum = complexArray(length);
    this.gathered = complexArray(length);
    this.roots = complexArray(length);
    for (let i = 0; i < length; i++) {
      const angle = ((isInverse ? 2 : -2) * Math.PI * i) / length;
      this.roots[2 * i] = Math.cos(angle);
      this.roots[2 * i + 1] = Math.sin(angle);
    }
  }

  run(): void {
    this.transform(0, 1, 0);
  }

  /** Transforms every `stride`th sample from `from` on into the spectrum from `to` on. */
  private transform(from: number, stride: number, to: number): void {
    const { signal, spectrum } = this;
    const count = this.length / stride;
    if (count === 1) {
      spectrum[2 * to] = signal[2 * from];
      spectrum[2 * to + 1] = signal[2 * from + 1];
      return;
    }
    const radix = smallestFactor(count);
    const partLength = count / radix;
    for (let part = 0; part < radix; part++)
      this.transform(from + part * stride, stride * radix, to + part * partLength);
    for (let bin = 0; bin < partLength; bin++) this.combine(to, bin, radix, partLength, stride);
  }

  /** Turns one bin of each of the `radix` parts into the `radix` bins that they determine. */
  private combine(to: number, bin: number, radix: number, partLength: number, stride: number): void {
    const { spectrum, gathered, roots, length } = this;
    for (let part = 0; part < radix; part++) {
      const index = 2 * (to + bin + part * partLength);
      gathered[2 * part] = spectrum[index];
      gathered[2 * part + 1] = spectrum[index + 1];
    }
    for (let frequency = bin; frequency < radix * partLength; frequency += partLength) {
      let real = 0;
      let imaginary = 0;
      for (let part = 0, root = 0; part < radix; part++, root = (root + frequency * stride) % length) {
        real += gathered[2 * part] * roots[2 * root] - gathered[2 * part + 1] * roots[2 * root + 1];
        imaginary += gathered[2 * part] * roots[2 * root + 1] + gathered[2 * part + 1] * roots[2 * root];
      }
      spectrum[2 * (to + frequency)] = real;
      spectrum[2 * (to + frequency) + 1] = imaginary;
    }
  }
}

import { loadPair, storePair } from "./pairs";
import { entry } from "./tables";

/**
 * Interpolates `blocks` blocks along their outer axis, in float64, to `outputs` runs of `inner` elements each. The elements
 * of the source and of the result have 4 or 8 bytes. The taps of output `i` end at entry `i` of `ends`.
 * A run of odd length overwrites one more element.
 */
export function filterBlocks(
  result: usize,
  resultBytes: usize,
  source: usize,
  sourceBytes: usize,
  blocks: usize,
  blockLength: usize,
  outputs: usize,
  inner: usize,
  ends: usize,
  offsets: usize,
  weights: usize,
): void {
  let run = result;
  for (let block: usize = 0; block < blocks; block++) {
    const start = source + sourceBytes * block * blockLength;
    let first: usize = 0;
    for (let output: usize = 0; output < outputs; output++) {
      const end = entry(ends, output);
      for (let at: usize = 0; at < inner; at += 2) {
        let sum = f64x2.splat(0);
        for (let tap = first; tap < end; tap++) {
          const from = start + sourceBytes * (at + entry(offsets, tap));
          const pair = sourceBytes === 4 ? loadPair<f32>(from, 0) : loadPair<f64>(from, 0);
          sum = f64x2.add(sum, f64x2.mul(v128.load64_splat(weights + 8 * tap), pair));
        }
        if (resultBytes === 4) storePair<f32>(run + 4 * at, 0, sum);
        else storePair<f64>(run + 8 * at, 0, sum);
      }
      first = end;
      run += resultBytes * inner;
    }
  }
}

/**
 * Interpolates `blocks` blocks of float64 along their outer axis, to `outputs` runs of `inner` elements each.
 * The taps of output `i` end at entry `i` of `ends`. A run of odd length overwrites one more element.
 */
export function filterBlocks(
  result: usize,
  source: usize,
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
    const start = source + 8 * block * blockLength;
    let first: usize = 0;
    for (let output: usize = 0; output < outputs; output++) {
      const end: usize = load<u32>(ends + 4 * output);
      for (let at: usize = 0; at < 8 * inner; at += 16) {
        let sum = f64x2.splat(0);
        for (let tap = first; tap < end; tap++) {
          const pair = v128.load(start + at + 8 * load<u32>(offsets + 4 * tap));
          sum = f64x2.add(sum, f64x2.mul(v128.load64_splat(weights + 8 * tap), pair));
        }
        v128.store(run + at, sum);
      }
      first = end;
      run += 8 * inner;
    }
  }
}

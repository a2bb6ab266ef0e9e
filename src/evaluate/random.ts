/** Uniform numbers in [0, 1): a counter, scrambled by multiplications and shifts. Any number is a seed. */
export function randomStream(seed: number): () => number {
  const [low, high] = new Int32Array(Float64Array.of(seed).buffer);
  let counter = scramble(low ^ scramble(high));
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    // 24 bits, so that the number stays below 1 as a float32.
    return (scramble(counter) >>> 8) / 2 ** 24;
  };
}

function scramble(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

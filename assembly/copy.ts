import { entry } from "./tables";

/** Copies bytes that do not overlap, and no more than `length`. `memory.copy` would call out of the module. */
function copyBytes(target: usize, source: usize, length: usize): void {
  if (length < 16) {
    for (let at: usize = 0; at < length; at += 4) store<u32>(target + at, load<u32>(source + at));
    return;
  }
  const last = length - 16;
  for (let at: usize = 0; at < last; at += 16) v128.store(target + at, v128.load(source + at));
  v128.store(target + last, v128.load(source + last));
}

function copyStrided<T>(target: usize, source: usize, step: usize, count: usize): void {
  const end = target + sizeof<T>() * count;
  let to = target;
  if (step === 0) {
    const repeated = v128.load_splat<T>(source);
    for (; to + 16 <= end; to += 16) v128.store(to, repeated);
  }
  for (let from = source; to < end; to += sizeof<T>(), from += sizeof<T>() * step) store<T>(to, load<T>(from));
}

/** Copies `rows` rows of `count` elements of 4 or 8 bytes. The source's steps may be zero or negative. */
export function copyBlock(
  elementBytes: usize,
  target: usize,
  targetRowStep: usize,
  source: usize,
  rowStep: usize,
  step: usize,
  rows: usize,
  count: usize,
): void {
  for (let row: usize = 0; row < rows; row++) {
    const to = target + elementBytes * row * targetRowStep;
    const from = source + elementBytes * row * rowStep;
    if (step === 1) copyBytes(to, from, elementBytes * count);
    else if (elementBytes === 4) copyStrided<u32>(to, from, step, count);
    else copyStrided<u64>(to, from, step, count);
  }
}

/** Puts each of `planes` planes inside its border: row `i` goes to entry `i` of `places` in a frame of `frameSize`. */
export function framePlanes(
  elementBytes: usize,
  target: usize,
  source: usize,
  planes: usize,
  frameSize: usize,
  places: usize,
  rows: usize,
  rowLength: usize,
): void {
  const rowBytes = elementBytes * rowLength;
  for (let plane: usize = 0; plane < planes; plane++) {
    for (let row: usize = 0; row < rows; row++) {
      const place = plane * frameSize + entry(places, row);
      copyBytes(target + elementBytes * place, source + (plane * rows + row) * rowBytes, rowBytes);
    }
  }
}

export function clearBytes(address: usize, length: usize): void {
  memory.fill(address, 0, length);
}

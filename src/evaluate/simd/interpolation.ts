import type { NumberArray } from "../../tensor/tensor.ts";
import type { TapTable } from "../dense/interpolation.ts";
import { Layout } from "./layout.ts";
import { FEWEST_OPERATIONS } from "./workspace.ts";

const PIECE_ELEMENTS = 2 ** 14;

/**
 * Interpolates each of `blocks` blocks along its outer axis, whose indices lie `inner` elements apart.
 * Returns false, with nothing written, where JavaScript should do it.
 */
export function filterWithSimd(
  source: NumberArray,
  target: NumberArray,
  blocks: number,
  inner: number,
  table: TapTable,
): boolean {
  const layout = target.length >= FEWEST_OPERATIONS && source.length > 0 && Layout.open();
  if (!layout) return false;
  const [sourceLength, targetLength] = [source.length / blocks, target.length / blocks];
  const blocksAtOnce = Math.ceil(PIECE_ELEMENTS / Math.max(sourceLength, targetLength));
  const [sourceBytes, targetBytes] = [source, target].map((data) => (data instanceof Float32Array ? 4 : 8));
  const sources = layout.slot(source, sourceBytes, blocksAtOnce * sourceLength);
  const results = layout.slot(target, targetBytes, blocksAtOnce * targetLength);
  const [ends, offsets, weights] = [
    layout.table(table.ends),
    layout.table(table.offsets),
    layout.input(table.weights, 8),
  ];
  if (!layout.fits) return false;

  const { filterBlocks } = layout.workspace.routines;
  for (let first = 0; first < blocks; first += blocksAtOnce) {
    const count = Math.min(blocksAtOnce, blocks - first);
    const piece = sources.read(first * sourceLength, count * sourceLength);
    const start = first * targetLength;
    filterBlocks(
      results.at(start),
      targetBytes,
      piece,
      sourceBytes,
      count,
      sourceLength,
      table.ends.length,
      inner,
      ends,
      offsets,
      weights,
    );
    results.keep(start, count * targetLength);
  }
  return true;
}

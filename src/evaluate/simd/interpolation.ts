import type { NumberArray } from "../../tensor/tensor.ts";
import type { TapTable } from "../dense/interpolation.ts";
import { FEWEST_OPERATIONS, Layout } from "./workspace.ts";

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
  if (target.length < FEWEST_OPERATIONS || source.length === 0) return false;
  const [sourceLength, targetLength] = [source.length / blocks, target.length / blocks];
  const blocksAtOnce = Math.ceil(PIECE_ELEMENTS / Math.max(sourceLength, targetLength));
  const layout = new Layout();
  const piece = layout.reserve(blocksAtOnce * sourceLength, 8);
  const results = layout.reserve(blocksAtOnce * targetLength, 8);
  const ends = layout.reserve(table.ends.length, 4);
  const offsets = layout.reserve(table.offsets.length, 4);
  const weights = layout.reserve(table.weights.length, 8);
  const workspace = layout.open();
  if (!workspace) return false;

  const { routines, float64, int32 } = workspace;
  int32.set(table.ends, ends / 4);
  int32.set(table.offsets, offsets / 4);
  float64.set(table.weights, weights / 8);
  for (let first = 0; first < blocks; first += blocksAtOnce) {
    const count = Math.min(blocksAtOnce, blocks - first);
    float64.set(source.subarray(first * sourceLength, (first + count) * sourceLength), piece / 8);
    routines.filterBlocks(results, piece, count, sourceLength, table.ends.length, inner, ends, offsets, weights);
    target.set(float64.subarray(results / 8, results / 8 + count * targetLength), first * targetLength);
  }
  return true;
}

import type { Model } from "../graph/model.ts";
import { type ByteRange, type ByteSource, memorySource } from "../tensor/bytes.ts";
import { DerivedTensor } from "../tensor/derived-tensor.ts";
import { modelRanges } from "./encode-model.ts";
import { externalDataOf, type Placeable, type PlaceData } from "./encode-tensor.ts";
import { MAX_FILE_BYTES } from "./limits.ts";
import { joinRanges } from "./output.ts";

/** Runtimes map large tensors into memory, for which the standard asks that offsets be whole pages. */
const PAGE = 4096;
const SMALL_ALIGNMENT = 64;
const SMALLEST_PAGE_ALIGNED = 16 * PAGE;
/** Shapes and axes stay in the model, where the official shape inference can read them. */
const SMALLEST_MOVED_OUT = 1024;

/** One new data file for a model's external and derived tensors, and for its large embedded ones if they must move out. */
class DataLayout {
  readonly ranges: ByteRange[] = [];
  private readonly places = new Map<Placeable, { offset: number; length: number }>();
  /** Tensors that share their bytes go on sharing them. */
  private readonly offsets = new Map<ByteSource, Map<string, number>>();
  private readonly padding = memorySource(new Uint8Array(PAGE));
  private size = 0;

  constructor(model: Model, movesEmbedded: boolean) {
    // Writing is what visits exactly the tensors that are still in the model, in order.
    modelRanges(model, (tensor) => {
      const isExternal = externalDataOf(tensor) !== undefined;
      const range = isExternal || movesEmbedded || tensor instanceof DerivedTensor ? tensor.raw() : undefined;
      if (range && (isExternal || range.length >= SMALLEST_MOVED_OUT))
        this.places.set(tensor, { offset: this.offsetOf(range), length: range.length });
      return undefined;
    });
  }

  get isEmpty(): boolean {
    return this.places.size === 0;
  }

  get contents(): ByteSource {
    return joinRanges(this.ranges);
  }

  placeIn(location: string): PlaceData {
    return (tensor) => {
      const place = this.places.get(tensor);
      return place && { location, ...place };
    };
  }

  private offsetOf(range: ByteRange): number {
    const known = this.offsets.get(range.source) ?? new Map<string, number>();
    const key = `${range.start} ${range.length}`;
    let offset = known.get(key);
    if (offset === undefined) {
      const alignment = range.length >= SMALLEST_PAGE_ALIGNED ? PAGE : SMALL_ALIGNMENT;
      offset = Math.ceil(this.size / alignment) * alignment;
      this.ranges.push({ source: this.padding, start: 0, length: offset - this.size }, range);
      this.size = offset + range.length;
      this.offsets.set(range.source, known.set(key, offset));
    }
    return offset;
  }
}

/** The data file for a model that has external data which is not shared, or whose file of `size` would be too large. */
export function ownDataLayout(model: Model, size: number, isShared = false): DataLayout | undefined {
  // Longer references to the data file must not be what passes the limit.
  const isTooLarge = size + model.externalTensors.length * 512 > MAX_FILE_BYTES;
  if (!isTooLarge && (isShared || model.externalTensors.length === 0)) return undefined;
  const layout = new DataLayout(model, isTooLarge);
  return layout.isEmpty ? undefined : layout;
}

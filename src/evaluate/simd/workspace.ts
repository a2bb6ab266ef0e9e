import { ROUTINES_BASE64 } from "./routines.generated.ts";

/** assembly/ names and explains the arguments. */
export type Routine = (...addressesAndCounts: number[]) => void;

type RoutineName =
  | "combineBlock"
  | "multiplyRow32"
  | "multiplyRow64"
  | "multiplyStrip"
  | "packPanels32"
  | "packPanels64"
  | "poolAverages"
  | "poolMaxima"
  | "spreadRows"
  | "standardizeBlock";

export type Routines = Readonly<Record<RoutineName, Routine>> & { readonly memory: WebAssembly.Memory };

export type Floats = Float32Array | Float64Array;

/**
 * The WebAssembly routines and views of their memory. A kernel copies its operands in and its results out, so nothing
 * stays there from one kernel to the next. Opening a workspace ends the one before.
 */
export interface Workspace {
  readonly routines: Routines;
  readonly float32: Float32Array;
  readonly float64: Float64Array;
  readonly int32: Int32Array;
}

/** With fewer operations, JavaScript is done before the copies are, and a short command is spared the compilation. */
export const FEWEST_OPERATIONS = 2 ** 8;

/** WebAssembly memory never shrinks, so work that needs more is left to JavaScript. */
const MOST_BYTES = 2 ** 29;
const GROWTH_BYTES = 2 ** 22;
const PAGE_BYTES = 2 ** 16;
const CACHE_LINE_BYTES = 64;

export const roundUp = (count: number, multiple: number): number => Math.ceil(count / multiple) * multiple;

/** Null once WebAssembly has been refused, as a page's content security policy may do. */
let current: Workspace | null | undefined;

function viewsOf(routines: Routines): Workspace {
  const { buffer } = routines.memory;
  return {
    routines,
    float32: new Float32Array(buffer),
    float64: new Float64Array(buffer),
    int32: new Int32Array(buffer),
  };
}

function compile(): Routines {
  const text = atob(ROUTINES_BASE64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  return new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports as unknown as Routines;
}

/** Gives each array of one kernel its place in the memory. */
export class Layout {
  private end = 0;

  /** The byte address of a new array. A routine may run over its end by one vector. */
  reserve(length: number, elementBytes: number): number {
    const address = this.end;
    this.end += roundUp(length * elementBytes, CACHE_LINE_BYTES) + CACHE_LINE_BYTES;
    return address;
  }

  /** Undefined without WebAssembly, or without room for all that is reserved. */
  open(): Workspace | undefined {
    if (current === null || this.end > MOST_BYTES) return undefined;
    try {
      if (!current) {
        current = null;
        current = viewsOf(compile());
      }
      const missing = this.end - current.int32.byteLength;
      if (missing > 0) {
        current.routines.memory.grow(roundUp(missing, GROWTH_BYTES) / PAGE_BYTES);
        current = viewsOf(current.routines);
      }
      return current;
    } catch {
      return undefined;
    }
  }
}

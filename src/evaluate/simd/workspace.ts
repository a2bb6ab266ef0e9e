import { ROUTINES_BASE64 } from "./routines.generated.ts";

/** assembly/ names and explains the arguments. */
export type Routine = (...addressesAndCounts: number[]) => void;

type RoutineName =
  | "activateAll"
  | "combineBlock"
  | "filterBlocks"
  | "multiplyRow32"
  | "multiplyRow64"
  | "multiplyStrip"
  | "packPanels32"
  | "packPanels64"
  | "poolAverages"
  | "poolMaxima"
  | "spreadRows"
  | "standardizeBlock";

export type Routines = Readonly<Record<RoutineName, Routine>>;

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

/** The memory is kept for the next kernel, so work that needs more is left to JavaScript. */
const MOST_BYTES = 2 ** 29;
const FEWEST_BYTES = 2 ** 21;
const PAGE_BYTES = 2 ** 16;
const CACHE_LINE_BYTES = 64;

export const roundUp = (count: number, multiple: number): number => Math.ceil(count / multiple) * multiple;

/** Null once WebAssembly or its memory has been refused, as a page's content security policy or a memory cap may do. */
let compiled: WebAssembly.Module | null | undefined;
let current: Workspace | undefined;

function compile(): WebAssembly.Module {
  const text = atob(ROUTINES_BASE64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  return new WebAssembly.Module(bytes);
}

/** Growing a memory would detach its buffer, after which V8 checks for that at every use of any typed array. */
function newWorkspace(module: WebAssembly.Module, bytes: number): Workspace {
  const memory = new WebAssembly.Memory({ initial: Math.ceil(bytes / PAGE_BYTES) });
  const { buffer } = memory;
  return {
    routines: new WebAssembly.Instance(module, { env: { memory } }).exports as Routines,
    float32: new Float32Array(buffer),
    float64: new Float64Array(buffer),
    int32: new Int32Array(buffer),
  };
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
    if (current && this.end <= current.int32.byteLength) return current;
    if (compiled === null || this.end > MOST_BYTES) return undefined;
    const known = compiled;
    compiled = null;
    try {
      const module = known ?? compile();
      current = newWorkspace(module, Math.min(MOST_BYTES, Math.max(FEWEST_BYTES, 3 * this.end)));
      compiled = module;
      return current;
    } catch {
      return undefined;
    }
  }
}

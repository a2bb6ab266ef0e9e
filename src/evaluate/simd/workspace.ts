import type { TensorData } from "../../tensor/tensor.ts";
import { MEMORY_FLAGS_AT, ROUTINES_BASE64 } from "./routines.generated.ts";

/** assembly/ names and explains the arguments. */
export type Routine = (...addressesAndCounts: number[]) => void;

type RoutineName =
  | "activateAll"
  | "clearBytes"
  | "combineBlock"
  | "copyBlock"
  | "extendTable"
  | "filterBlocks"
  | "framePlanes"
  | "multiplyBlock"
  | "reduceColumns32"
  | "reduceColumns64"
  | "standardizeBlock";

export type Routines = Readonly<Record<RoutineName, Routine>>;

/**
 * The WebAssembly routines and their memory. Its first `SCRATCH_BYTES` belong to the kernel that is running, and the rest
 * to the arena.
 */
export interface Workspace {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  readonly routines: Routines;
  readonly buffer: ArrayBuffer;
  readonly float32: Float32Array;
  readonly float64: Float64Array;
  readonly int32: Int32Array;
}

/** With fewer operations, JavaScript is done before the copies are, and a short command is spared the compilation. */
export const FEWEST_OPERATIONS = 2 ** 8;

export const SCRATCH_BYTES = 2 ** 29;
const ARENA_BYTES = 2 ** 28;
/**
 * Only the pages that are written take room. The memory never grows: that would detach its buffer, after which V8 checks
 * for that at every use of any typed array.
 */
const PAGES = (SCRATCH_BYTES + ARENA_BYTES) / 2 ** 16;
const SHARED_FLAG = 2;

const CACHE_LINE_BYTES = 64;
/** A routine may read and write this far past the end of an array. */
const OVERRUN_BYTES = 32;

export const roundUp = (count: number, multiple: number): number => Math.ceil(count / multiple) * multiple;

/** The room that an array takes in the memory. */
export const roomFor = (bytes: number): number => roundUp(bytes + OVERRUN_BYTES, CACHE_LINE_BYTES);

/** Null once WebAssembly or its memory has been refused, as a page's content security policy or a memory cap may do. */
let current: Workspace | null | undefined;

/** The memory can be shared with a second thread wherever the platform allows that. */
function newWorkspace(): Workspace {
  const shared = typeof SharedArrayBuffer === "function";
  const text = atob(ROUTINES_BASE64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  if (shared) bytes[MEMORY_FLAGS_AT] |= SHARED_FLAG;
  const module = new WebAssembly.Module(bytes);
  const memory = new WebAssembly.Memory({ initial: PAGES, maximum: PAGES, shared });
  const { buffer } = memory;
  return {
    module,
    memory,
    routines: new WebAssembly.Instance(module, { env: { memory } }).exports as Routines,
    buffer,
    float32: new Float32Array(buffer),
    float64: new Float64Array(buffer),
    int32: new Int32Array(buffer),
  };
}

/** Undefined without WebAssembly. */
export function openWorkspace(): Workspace | undefined {
  try {
    if (current === undefined) current = newWorkspace();
  } catch {
    current = null;
  }
  return current ?? undefined;
}

/** The arena lends no smaller arrays. They are cheap to allocate, and a stored tensor may keep one for the next run. */
export const FEWEST_LENT_ELEMENTS = 2 ** 11;

/** The workspace, if the array lies in its memory, at the address `byteOffset`. */
export function workspaceOf(data: TensorData): Workspace | undefined {
  if (!current || data.length < FEWEST_LENT_ELEMENTS) return undefined;
  return (data as Float32Array).buffer === current.buffer ? current : undefined;
}

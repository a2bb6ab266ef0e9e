import type { NumberArray } from "../../tensor/tensor.ts";
import { openWorkspace, roomFor, SCRATCH_BYTES, type Workspace, workspaceOf } from "./workspace.ts";

export type Floats = Float32Array | Float64Array;

/** A routine reads a table of offsets in whole panels. */
const TABLE_PADDING = 8;

/**
 * Shows an array to the routines, a part at a time. An array of the arena is used where it lies. Any other passes through
 * the scratch memory, and so does one of another type.
 */
export class Slot {
  private readonly data: NumberArray;
  private readonly view: Floats;
  private readonly bytes: number;
  private readonly address: number;
  private readonly isInPlace: boolean;

  constructor(layout: Layout, data: NumberArray, view: Floats, mostElements: number) {
    this.data = data;
    this.view = view;
    this.bytes = view.BYTES_PER_ELEMENT;
    this.isInPlace = workspaceOf(data) !== undefined && data.constructor === view.constructor;
    this.address = this.isInPlace ? data.byteOffset : layout.reserve(Math.min(mostElements, data.length), this.bytes);
  }

  /** The address of the part that starts at element `start`. */
  at(start: number): number {
    return this.isInPlace ? this.address + start * this.bytes : this.address;
  }

  /** The same, with `count` elements there to be read. */
  read(start: number, count: number): number {
    if (this.isInPlace) return this.address + start * this.bytes;
    const { data } = this;
    this.view.set(count === data.length ? data : data.subarray(start, start + count), this.address / this.bytes);
    return this.address;
  }

  /** Makes sure that the array has the `count` elements that a routine wrote `at(start)`. */
  keep(start: number, count: number): void {
    if (this.isInPlace) return;
    const first = this.address / this.bytes;
    this.data.set(this.view.subarray(first, first + count), start);
  }
}

/** Gives each array of one kernel its place in the scratch memory. A new layout ends the one before. */
export class Layout {
  readonly workspace: Workspace;
  private end = 0;

  private constructor(workspace: Workspace) {
    this.workspace = workspace;
  }

  /** Undefined without WebAssembly. */
  static open(): Layout | undefined {
    const workspace = openWorkspace();
    return workspace && new Layout(workspace);
  }

  /** Whether there is room for all that was asked for. If not, the kernel must be left to JavaScript. */
  get fits(): boolean {
    return this.end <= SCRATCH_BYTES;
  }

  floats(elementBytes: number): Floats {
    return elementBytes === 4 ? this.workspace.float32 : this.workspace.float64;
  }

  /** The byte address of a new array. */
  reserve(length: number, elementBytes: number): number {
    const address = this.end;
    this.end += roomFor(length * elementBytes);
    return address;
  }

  /** For parts of `mostElements` at most, as floats of that size. */
  slot(data: NumberArray, elementBytes: number, mostElements = data.length): Slot {
    return new Slot(this, data, this.floats(elementBytes), mostElements);
  }

  /** The address of all of an array, as floats of that size. */
  input(data: NumberArray, elementBytes: number): number {
    const slot = this.slot(data, elementBytes);
    return this.fits ? slot.read(0, data.length) : 0;
  }

  /** The address of a copy of a table, which is followed by offsets of 0. */
  table(offsets: Int32Array): number {
    const address = this.reserve(offsets.length + TABLE_PADDING, 4);
    if (!this.fits) return address;
    const { int32, routines } = this.workspace;
    int32.set(offsets, address / 4);
    routines.clearBytes(address + offsets.byteLength, 4 * TABLE_PADDING);
    return address;
  }
}

import type { ElementType } from "../../tensor/element-type.ts";
import { integersBetween } from "../../tensor/indices.ts";
import { type Shape, sizeOf, type Tensor } from "../../tensor/tensor.ts";
import { float64Copy, narrowed } from "./elements.ts";
import { transposed } from "./strides.ts";

/** The shape with those axes at size 1, or without them. */
export const reducedShape = (shape: Shape, axes: readonly number[], keepsAxes: boolean): Shape =>
  keepsAxes
    ? shape.map((extent, axis) => (axes.includes(axis) ? 1 : extent))
    : shape.filter((_, axis) => !axes.includes(axis));

/** A tensor regrouped into lanes: runs of the elements that differ only along some axes. */
export class Lanes {
  /** With those axes last, so that lane `i` starts at `i * length`. */
  readonly tensor: Tensor;
  readonly count: number;
  readonly length: number;
  /** The shape without those axes. */
  readonly otherShape: Shape;
  /** The shape with those axes at size 1. */
  readonly keptShape: Shape;
  private readonly order: readonly number[];

  constructor(source: Tensor, axes: readonly number[]) {
    const { shape } = source;
    const others = integersBetween(0, shape.length).filter((axis) => !axes.includes(axis));
    this.order = [...others, ...axes.toSorted((a, b) => a - b)];
    this.tensor = transposed(source, this.order);
    this.otherShape = reducedShape(shape, axes, false);
    this.keptShape = reducedShape(shape, axes, true);
    this.count = sizeOf(this.otherShape);
    this.length = sizeOf(axes.map((axis) => shape[axis]));
  }

  /** Gives a tensor that is laid out in these lanes the original order of axes. */
  restore(tensor: Tensor): Tensor {
    return transposed(
      tensor,
      this.order.map((_, axis) => this.order.indexOf(axis)),
    );
  }

  /** Lets `update` overwrite a float64 copy of each lane, and rounds the outcome to `type`. */
  map(type: ElementType, update: (lane: Float64Array, index: number) => void): Tensor {
    const wide = float64Copy(this.tensor);
    const { length, count } = this;
    if (length > 0) for (let i = 0; i < count; i++) update(wide.data.subarray(i * length, (i + 1) * length), i);
    return this.restore(narrowed(wide, type));
  }
}

// The routines in assembly/ are compiled with this file too.

/** What `combineBlock` does to each pair of elements. */
export enum Operation {
  Add,
  Subtract,
  Multiply,
  Divide,
  Maximum,
  Minimum,
  /** `a <= b ? 0 : a` */
  Rectify,
  /** `a < b ? b : a` */
  RaiseTo,
  /** `a > b ? b : a` */
  LowerTo,
  /** `a < 0 ? a * b : a` */
  ScaleNegative,
}

/** What `activateAll` does to each element. The hard ones clamp `alpha * x + beta` to [0, 1]. */
export enum Activation {
  Sigmoid,
  Exp,
  Sqrt,
  Tanh,
  HardSigmoid,
  HardSwish,
}

/** What `reduceColumns` makes of each column. A NaN is both the maximum and the minimum. */
export enum Reduction {
  Sum,
  WeightedSum,
  Average,
  Maximum,
  Minimum,
}

/** How `multiplyBlock` sums: float32 in float32, or either type in float64. */
export enum Sums {
  InFloat32,
  OfFloat32,
  OfFloat64,
}

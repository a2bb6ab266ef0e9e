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

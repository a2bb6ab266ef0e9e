/** What `combineBlock` does to each pair of elements. assembly/elementwise.ts is compiled with this file. */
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

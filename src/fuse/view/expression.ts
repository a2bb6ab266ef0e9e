import type { Value } from "../../graph/value.ts";
import type { Tensor } from "../../tensor/tensor.ts";
import type { Dims } from "../../tensor/value-type.ts";
import { type Amount, ONE, ZERO } from "./amount.ts";

/** What a value computes, in a form that does not depend on order, grouping or storage: a sum of products. */
export interface Expression {
  readonly constant: Amount;
  readonly products: readonly Product[];
  /** For a plain number: the value that holds it. */
  readonly source?: Value;
}

export interface Product {
  readonly coefficient: Amount;
  readonly factors: readonly Factor[];
}

export interface Factor {
  readonly atom: Atom;
  readonly power: number;
}

/** A value that is not looked into. Two are equal also when their contents are known to be. */
export interface Leaf {
  readonly kind: "leaf";
  readonly value: Value;
  readonly tensor?: Tensor;
  readonly dims?: Dims;
}

/** A sum inside a product, scaled so that its constant, or else its largest coefficient, is 1. */
export interface Group {
  readonly kind: "group";
  readonly expression: Expression;
}

/** The same elements in the same order, in another shape. */
export interface Reshaped {
  readonly kind: "reshaped";
  readonly expression: Expression;
  readonly from: Dims | undefined;
  readonly to: Dims;
}

export interface Subgraph {
  readonly inputs: readonly Value[];
  readonly outputs: readonly Expression[];
}

/** Any operation but arithmetic. */
export interface Call {
  readonly kind: "call";
  readonly opType: string;
  /** The inputs, then the float attributes. */
  readonly operands: readonly (Expression | undefined)[];
  /** The other attributes, with defaults filled in and axes counted from the front. */
  readonly settings: string;
  readonly subgraphs?: readonly Subgraph[];
}

export type Atom = Leaf | Group | Reshaped | Call;

export const ofNumber = (constant: Amount, source?: Value): Expression => ({ constant, products: [], source });

export const ofProduct = (coefficient: Amount, factors: readonly Factor[]): Expression => ({
  constant: ZERO,
  products: [{ coefficient, factors }],
});

export const ofAtom = (atom: Atom): Expression => ofProduct(ONE, [{ atom, power: 1 }]);

export const ofCall = (opType: string, operands: Call["operands"], settings = ""): Expression =>
  ofAtom({ kind: "call", opType, operands, settings });

export const isNumber = (expression: Expression): boolean => expression.products.length === 0;

export const soleProduct = ({ constant, products }: Expression): Product | undefined =>
  products.length === 1 && constant.value === 0 ? products[0] : undefined;

/** The atom of an expression that is a multiple of one. */
export function scaledAtom(expression: Expression): Atom | undefined {
  const factors = soleProduct(expression)?.factors;
  return factors?.length === 1 && factors[0].power === 1 ? factors[0].atom : undefined;
}

export const soleAtom = (expression: Expression): Atom | undefined =>
  soleProduct(expression)?.coefficient.value === 1 ? scaledAtom(expression) : undefined;

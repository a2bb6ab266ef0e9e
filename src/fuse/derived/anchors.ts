import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import {
  CLAMPS,
  constantOf,
  isPassThrough,
  PASS_THROUGHS,
  PRODUCTS,
  SUMS,
  standardName,
  TOTALS,
} from "../view/operators.ts";
import { MIRRORED } from "../view/view.ts";

// Arithmetic can be written in many ways, but the other operators of a body, its anchors, are always there. So the
// way from a result back to the data input is a path of anchors, with arithmetic between them.

export const CLAMP = "clamp";

const KINDS: readonly (readonly [kind: string, opTypes: readonly string[]])[] = [
  ["pass-through", PASS_THROUGHS],
  ["sum", SUMS],
  ["product", PRODUCTS],
  [CLAMP, CLAMPS],
  ["ReduceSum", TOTALS],
];

const kinds = new Map<string, string>();

const lookUpKind = (opType: string): string =>
  KINDS.find(([, opTypes]) => opTypes.includes(opType))?.[0] ?? MIRRORED[opType] ?? opType;

/** Operators that can stand for each other have the same kind. */
export function kindOf(node: Node | undefined): string {
  const opType = standardName(node);
  let kind = kinds.get(opType);
  if (kind === undefined) {
    kind = lookUpKind(opType);
    kinds.set(opType, kind);
  }
  return kind;
}

export const operatorsOfKind = (kind: string): readonly string[] =>
  KINDS.find(([name]) => name === kind)?.[1] ?? [kind];

export const isArithmetic = (kind: string): boolean =>
  kind === "sum" || kind === "product" || kind === "pass-through" || kind === CLAMP;

/** The inputs whose elements a node computes with. */
export function dataInputsOf(node: Node): readonly (Value | undefined)[] {
  const { inputs } = node;
  if (inputs.length === 1) return inputs;
  return kindOf(node) === "pass-through" || node.id.startsWith("Reduce") ? [inputs[0]] : inputs;
}

const MOST_VALUES = 24;

/** The values, and those that arithmetic computes them from, nearest first. */
export function arithmeticBehind(
  values: readonly (Value | undefined)[],
  passes: (node: Node) => boolean = () => true,
): Value[] {
  const reached: Value[] = [];
  for (const value of values) if (value && !reached.includes(value)) reached.push(value);
  for (const { producer } of reached) {
    if (!producer || !isArithmetic(kindOf(producer)) || !passes(producer)) continue;
    for (const input of dataInputsOf(producer))
      if (input && reached.length < MOST_VALUES && !reached.includes(input)) reached.push(input);
  }
  return reached;
}

/** The nodes at the end of a path of kinds that starts behind the values. */
export function anchorsAlong(values: readonly Value[], path: readonly string[]): Node[] {
  let behind = values;
  let anchors: Node[] = [];
  for (let i = 0; i < path.length; i++) {
    const kind = path[i];
    if (i > 0) behind = arithmeticBehind(anchors.flatMap(dataInputsOf));
    anchors = [];
    for (const { producer } of behind) if (producer && kindOf(producer) === kind) anchors.push(producer);
    if (anchors.length === 0) break;
  }
  return anchors;
}

/** How a body reads its data input. */
export interface Approach {
  /** The kinds of the anchors from the result backwards. */
  readonly path: readonly string[];
  /** The last anchor reads the input with no arithmetic between. */
  readonly isDirect: boolean;
  /** Several nodes read it. */
  readonly isShared: boolean;
}

/** The values that may be the data input, the likeliest first. `isWrapped` if the body casts or reshapes it. */
export function inputsBehind(anchor: Node, approach: Approach, isWrapped: boolean, facts: Facts): Value[] {
  const isVariable = (value: Value | undefined): value is Value => value !== undefined && !constantOf(value, facts);
  const isUnary = (node: Node): boolean => new Set(dataInputsOf(node).filter(isVariable)).size === 1;
  const passes = (node: Node): boolean => {
    if (isPassThrough(node)) return isWrapped || approach.isShared;
    // A multiplication by one may stand even before a direct input.
    return approach.isDirect ? approach.isShared && isUnary(node) : approach.isShared || isUnary(node);
  };
  const values = arithmeticBehind(dataInputsOf(anchor), passes).filter(isVariable);
  if (!approach.isShared) return values.reverse();
  const shared = values.filter((value) => value.useCount > 1);
  if (!isWrapped) return shared;
  return [...new Set(shared.flatMap((value) => arithmeticBehind([value], isPassThrough).reverse()))];
}

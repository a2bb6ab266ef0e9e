import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { ELLIPSIS, parseEquation } from "../../operators/einsum.ts";
import { sameDim } from "../../tensor/value-type.ts";

// A MatMul or an Einsum may have the axes of its operands in any order. Labels tell which axis plays which part.

export const MATRIX_PRODUCTS: readonly string[] = ["MatMul", "Einsum"];

/** A value, and the permutation of its axes that gives [batch..., sequence, size]. */
export interface Oriented {
  readonly value: Value;
  readonly perm: readonly number[];
}

/** A character for each axis of the two inputs and of the result. */
type Labels = readonly string[];

/** For the axes that an equation leaves unnamed. No equation has digits. */
const UNNAMED = "0123456789";

function labelsOf(node: Node, rank: number, facts: Facts): Labels | undefined {
  const equation = node.is("MatMul") ? "...ik,...kj->...ij" : node.string("equation");
  const { operands = [], result = "" } = parseEquation(equation) ?? {};
  const labels = [...operands, result].map((text) => text.replace(ELLIPSIS, UNNAMED.slice(0, rank + 1 - text.length)));
  if (node.inputs.length !== 2 || labels.length !== 3) return undefined;
  if (labels.some((text) => text.length !== rank || new Set(text).size !== rank)) return undefined;
  // Unlike MatMul, Einsum would broadcast the axis that it sums over.
  const summed = [...labels[0]].find((label) => !labels[2].includes(label)) ?? "?";
  const [left, right] = [0, 1].map((i) => facts.shape(node.input(i))?.[labels[i].indexOf(summed)]);
  return node.is("MatMul") || sameDim(left, right) ? labels : undefined;
}

/** Undefined unless the values have exactly the wanted labels. */
function oriented(values: readonly Value[], labels: Labels, wanted: Labels): Oriented[] | undefined {
  const perms = wanted.map((text, i) => [...text].map((label) => labels[i].indexOf(label)));
  return perms.some((perm) => perm.includes(-1)) ? undefined : values.map((value, i) => ({ value, perm: perms[i] }));
}

const labelBeyond = (own: string, others: string): string => [...own].find((label) => !others.includes(label)) ?? "?";

/** The queries and the keys of a product that yields [batch..., queries, keys]. */
export function scoredOperands(product: Node, rank: number, facts: Facts): Oriented[] | undefined {
  const labels = labelsOf(product, rank, facts);
  if (!labels) return undefined;
  const [batch, row, column] = [labels[2].slice(0, -2), labels[2].at(-2) ?? "", labels[2].at(-1)];
  const order = labels[0].includes(row) ? [0, 1] : [1, 0];
  const size = labelBeyond(labels[0], labels[2]);
  return oriented(
    order.map((i) => product.input(i)),
    order.map((i) => labels[i]),
    [batch + row + size, batch + column + size],
  );
}

/** The values and the result of a product whose input `side` is the weights, transposed by `turn`. */
export function mixedOperands(
  product: Node,
  side: number,
  turn: readonly number[],
  facts: Facts,
): Oriented[] | undefined {
  const labels = labelsOf(product, turn.length, facts);
  if (!labels) return undefined;
  const weights = turn.map((_, axis) => labels[side][turn.indexOf(axis)] ?? "?").join("");
  const [batch, row, column] = [weights.slice(0, -2), weights.at(-2), weights.at(-1)];
  const size = labelBeyond(labels[2], weights);
  return oriented(
    [product.input(1 - side), product.outputs[0] as Value],
    [labels[1 - side], labels[2]],
    [batch + column + size, batch + row + size],
  );
}

import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { isWorkingFloat } from "../../tensor/element-type.ts";
import { type Amount, ONE, raised, storedAmount, times } from "../view/amount.ts";
import { standardName, uniformNumber } from "../view/operators.ts";

/** A number times a power of a size that is known at run time only. */
export interface Factor {
  readonly amount: Amount;
  readonly size?: string;
  readonly power: number;
}

export const UNIT: Factor = { amount: ONE, power: 0 };

const DEEPEST_FACTOR = 12;

export function productOf(a: Factor | undefined, b: Factor | undefined): Factor | undefined {
  if (!a || !b || (a.size && b.size && a.size !== b.size)) return undefined;
  return { amount: times(a.amount, b.amount), size: a.size ?? b.size, power: a.power + b.power };
}

const powerOf = (base: Factor | undefined, power: number | undefined): Factor | undefined =>
  base && power !== undefined
    ? { amount: raised(base.amount, power), size: base.size, power: base.power * power }
    : undefined;

export const numberIn = (value: Value | undefined, facts: Facts): number | undefined =>
  value && uniformNumber(facts.constant(value));

/** What a value of one element holds. */
function factorIn(value: Value, facts: Facts, depth = 0): Factor | undefined {
  const [element, node] = [facts.element(value), value.producer];
  if (!element || depth > DEEPEST_FACTOR || !facts.shape(value)?.every((dim) => dim === 1)) return undefined;
  const number = numberIn(value, facts);
  if (number !== undefined) return { amount: storedAmount(number, element), power: 0 };
  const size = facts.dims(value)?.[0];
  if (typeof size === "string") return { amount: ONE, size, power: 1 };
  if (!node || !isWorkingFloat(element)) return undefined;
  const operand = (index: number): Factor | undefined => factorIn(node.input(index), facts, depth + 1);
  switch (standardName(node)) {
    case "Cast":
    case "CastLike":
    case "Identity":
    case "Reshape":
    case "Squeeze":
    case "Unsqueeze":
      return operand(0);
    case "Sqrt":
      return powerOf(operand(0), 0.5);
    case "Reciprocal":
      return powerOf(operand(0), -1);
    case "Pow":
      return powerOf(operand(0), numberIn(node.inputs[1], facts));
    case "Div":
      return numberIn(node.inputs[0], facts) === 1 ? powerOf(operand(1), -1) : undefined;
    case "Add":
      return numberIn(node.inputs[0], facts) === 0 ? operand(1) : undefined;
    default:
      return undefined;
  }
}

/** The data and the factor of a node that multiplies or divides by a single number. */
export function scalingOf(node: Node, facts: Facts): readonly [data: Value, factor: Factor] | undefined {
  if (!node.is("Mul") && !node.is("Div")) return undefined;
  const [left, right] = [node.input(0), node.input(1)];
  if (!isWorkingFloat(facts.element(left))) return undefined;
  const second = powerOf(factorIn(right, facts), node.is("Div") ? -1 : 1);
  if (second) return [left, second];
  const first = node.is("Mul") ? factorIn(left, facts) : undefined;
  return first && [right, first];
}

import type { Value } from "../graph/value.ts";
import { isInvented } from "../tensor/symbol.ts";
import { type Dim, tensorType, type ValueType } from "../tensor/value-type.ts";
import { constantFact, type Fact, factOf, UNKNOWN, unknownDims } from "./fact.ts";
import { mapDims, withoutShapes } from "./types.ts";

/**
 * Trusts a declaration, except for two kinds of size names. Names that start with "?" could be mistaken for ours.
 * In a sequence, the standard's own models use one name for sizes that differ from item to item.
 */
function declaredFact(declared: ValueType | undefined): Fact {
  const isTrusted = (dim: Dim): boolean => typeof dim === "number" || (declared?.kind === "tensor" && !isInvented(dim));
  return factOf(mapDims(declared, (dim) => (isTrusted(dim) ? dim : undefined)));
}

/** The fact of an initializer or of an input of the main graph. */
export function sourceFact({ initializer, isInput, declared }: Value): Fact {
  if (!initializer) return declaredFact(declared);
  if (!isInput) return constantFact(initializer);
  return declaredFact(declared ?? tensorType(initializer.type));
}

/** Fills the gaps in a fact with the parts of a declaration that do not go stale: element type and rank. */
function completed(fact: Fact, declared: ValueType | undefined): Fact {
  const { type, tensor } = fact;
  if (!declared || (tensor?.element && tensor.shape)) return fact;
  if (declared.kind !== "tensor") return type ? fact : factOf(withoutShapes(declared));
  if (type && !tensor) return fact;
  return factOf(tensorType(tensor?.element ?? declared.element, tensor?.shape ?? unknownDims(declared.shape?.length)));
}

/** The fact of a subgraph's input. Its declared shape may be that of only the first iteration, and is ignored. */
export const boundFact = (input: Value, given: Fact | undefined): Fact =>
  given ? completed(given, withoutShapes(input.declared)) : sourceFact(input);

/** The fact of a node's output. For an operator that we do not know there are no `inferred` facts. */
export const outputFact = (
  inferred: readonly Fact[] | undefined,
  index: number,
  declared: ValueType | undefined,
): Fact => (inferred ? completed(inferred[index] ?? UNKNOWN, declared) : declaredFact(declared));

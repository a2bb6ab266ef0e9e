import type { Attribute } from "../graph/attribute.ts";
import type { Node } from "../graph/node.ts";
import { tensorKey } from "../tensor/tensor.ts";
import { constantOf } from "./constant.ts";
import { Fact, isSmall } from "./fact.ts";

/** A larger constant is a weight, which would make every call a distinct one. */
const MAX_ARGUMENT_ELEMENTS = 16;

const objectIds = new WeakMap<object, number>();
let objectCount = 0;

function attributeKey({ name, kind, value, exact }: Attribute): unknown {
  if (kind === "ints" || typeof value !== "object")
    return [name, kind, Object.is(value, -0) ? "-0" : `${exact ?? value}`];
  if (!objectIds.has(value)) objectIds.set(value, objectCount++);
  return [name, objectIds.get(value)];
}

/** Equal for two calls only if they set the same attributes. */
export const attributesKey = (caller: Node): string => JSON.stringify(caller.attributes.map(attributeKey));

/** As much of a fact as a function's body is told. */
export const argumentOf = (fact: Fact | undefined): Fact | undefined =>
  fact?.contents && !isSmall(fact.tensor?.shape, MAX_ARGUMENT_ELEMENTS) ? new Fact(fact.type) : fact;

export function argumentKey(fact: Fact | undefined): string {
  const constant = constantOf(fact);
  return constant ? tensorKey(constant) : JSON.stringify(fact ? [fact.type, fact.entries, fact.items] : null);
}

import type { Attribute } from "../graph/attribute.ts";
import type { Node } from "../graph/node.ts";
import { attributeKey } from "../operators/alike.ts";
import { tensorKey } from "../tensor/tensor.ts";
import { constantOf } from "./constant.ts";
import { Fact, isSmall } from "./fact.ts";

/** A larger constant is a weight, which would make every call a distinct one. */
const MAX_ARGUMENT_ELEMENTS = 16;

const identities = new WeakMap<Attribute, number>();
let identityCount = 0;

/** An attribute that is too large to compare equals only itself. */
function identityOf(attribute: Attribute): number | undefined {
  if (!identities.has(attribute)) identities.set(attribute, identityCount++);
  return identities.get(attribute);
}

/** Equal for two calls only if they set the same attributes. */
export const attributesKey = (caller: Node): string =>
  JSON.stringify(caller.attributes.map((attribute) => attributeKey(attribute) ?? identityOf(attribute)));

/** As much of a fact as a function's body is told. */
export const argumentOf = (fact: Fact | undefined): Fact | undefined =>
  fact?.contents && !isSmall(fact.tensor?.shape, MAX_ARGUMENT_ELEMENTS) ? new Fact(fact.type) : fact;

export function argumentKey(fact: Fact | undefined): string {
  const constant = constantOf(fact);
  return constant ? tensorKey(constant) : JSON.stringify(fact ? [fact.type, fact.entries, fact.items] : null);
}

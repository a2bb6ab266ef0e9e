import { OnnxFnError } from "../../diagnostics/error.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Value } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";
import { acceptsElement, parameterAt } from "../../schema/signature.ts";
import { ELEMENT_TYPES, type ElementType } from "../../tensor/element-type.ts";
import type { Dim, ValueType } from "../../tensor/value-type.ts";
import { type Role, roleOf } from "./roles.ts";
import type { Usage, Use } from "./usage.ts";

/** A value that probes fill. */
export interface ProbedInput {
  readonly value: Value;
  /** What holds the tensors, from the outside in. */
  readonly containers: readonly ("sequence" | "optional")[];
  readonly element: ElementType;
  readonly shape: readonly Dim[] | undefined;
  readonly role: Role | undefined;
  /** The use that gives it its role. */
  readonly use: Use | undefined;
}

/** For an input of unknown type: that of an input which must have the same, or else one that the operator allows. */
function standInElement(use: Use | undefined, facts: Facts): ElementType {
  const parameters = use?.node.signature?.inputs ?? [];
  const parameter = use && parameterAt(parameters, use.index);
  if (!parameter) return "float32";
  for (const [index, peer] of use.node.inputs.entries()) {
    const element = peer && facts.element(peer);
    if (element && parameterAt(parameters, index)?.typeVariable === parameter.typeVariable) return element;
  }
  const preferred: ElementType[] = ["float32", "int64", ...ELEMENT_TYPES];
  return preferred.find((element) => acceptsElement(parameter, element)) ?? "float32";
}

function standInType(use: Use | undefined): ValueType | undefined {
  const [first = ""] = (use?.node.signature && parameterAt(use.node.signature.inputs, use.index)?.types) ?? [];
  if (use?.node.is("OptionalGetElement")) return { kind: "optional", item: undefined };
  return use && first.startsWith("seq") && traitsOf(use.node).onSequences
    ? { kind: "sequence", item: undefined }
    : undefined;
}

export function describeInput(value: Value, usage: Usage, facts: Facts): ProbedInput {
  const uses = usage.reach(value);
  const use = uses.find((candidate) => roleOf(candidate)?.element) ?? uses.find(roleOf);
  const containers: ("sequence" | "optional")[] = [];
  let type = facts.type(value) ?? standInType(uses[0]);
  for (; type?.kind === "sequence" || type?.kind === "optional"; type = type.item) containers.push(type.kind);
  if (type && type.kind !== "tensor") {
    throw new OnnxFnError("unsupported-type", "undecided", `inputs of kind ${type.kind} cannot be generated`);
  }
  const element = type?.element ?? standInElement(uses[0], facts);
  return { value, containers, element, shape: type?.shape, role: use && roleOf(use), use };
}

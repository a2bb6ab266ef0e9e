import type { Facts } from "../graph/facts.ts";
import type { Node, Ports } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { type Parameter, parameterAt, type Signature } from "../schema/signature.ts";
import { constraintName } from "../tensor/value-type.ts";

/** The inputs and outputs of a node that a signature wants to have one type. */
export interface TypeGroup {
  readonly parameter: Parameter;
  readonly inputs: Value[];
  readonly outputs: Value[];
}

export function typeGroupsOf(node: Node, signature: Signature): TypeGroup[] {
  const groups: TypeGroup[] = [];
  const collect = (side: "inputs" | "outputs", ports: Ports): void => {
    for (let i = 0; i < ports.length; i++) {
      const [value, parameter] = [ports[i], parameterAt(signature[side], i)];
      if (!value || !parameter) continue;
      let group =
        parameter.arity === "mixed"
          ? undefined
          : groups.find((other) => other.parameter.typeVariable === parameter.typeVariable);
      if (!group) {
        group = { parameter, inputs: [], outputs: [] };
        groups.push(group);
      }
      group[side].push(value);
    }
  };
  collect("inputs", node.inputs);
  collect("outputs", node.outputs);
  return groups;
}

/** The known types in a group, in the notation of signatures. Outputs count only if no input tells the type. */
export function typeNamesOf({ inputs, outputs }: TypeGroup, facts: Facts): string[] {
  const names: string[] = [];
  for (const values of [inputs, outputs]) {
    for (const value of values) {
      const name = constraintName(facts.type(value));
      if (name && !names.includes(name)) names.push(name);
    }
    if (names.length > 0) break;
  }
  return names;
}

export function isMisfit(group: TypeGroup, facts: Facts): boolean {
  const names = typeNamesOf(group, facts);
  return names.length > 1 || (names.length === 1 && !group.parameter.types.has(names[0]));
}

/** Whether the group's type is unknown, and could be an everyday one that the node's version takes and this does not. */
export function isUnchecked(node: Node, group: TypeGroup, facts: Facts): boolean {
  if (typeNamesOf(group, facts).length > 0) return false;
  const own = node.signature?.inputs.find(({ name }) => name === group.parameter.name);
  const isEveryday = (type: string): boolean => /^tensor\((u?int(8|16|32|64)|bool|float(16)?|double)\)$/.test(type);
  return [...(own?.types ?? [])].some((type) => isEveryday(type) && !group.parameter.types.has(type));
}

import { type Parameter, parameterAt, type Signature } from "../schema/signature.ts";
import { constraintName } from "../tensor/value-type.ts";
import type { Facts } from "./facts.ts";
import type { Node, Ports } from "./node.ts";
import type { Value } from "./value.ts";

/** The inputs and outputs of a node that a signature wants to have one type. */
export interface TypeGroup {
  readonly parameter: Parameter;
  readonly inputs: Value[];
  readonly outputs: Value[];
}

export function typeGroupsOf(node: Pick<Node, "inputs" | "outputs">, signature: Signature): TypeGroup[] {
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

/** If the group's type is unknown, the types that the node's own version allows there and the group does not. */
export function doubtfulTypes(node: Node, group: TypeGroup, facts: Facts): string[] {
  if (!node.signature || typeNamesOf(group, facts).length > 0) return [];
  const { inputs, outputs } = node.signature;
  const own =
    group.inputs.length > 0
      ? parameterAt(inputs, node.inputs.indexOf(group.inputs[0]))
      : parameterAt(outputs, node.outputs.indexOf(group.outputs[0]));
  return [...(own?.types ?? [])].filter((type) => !group.parameter.types.has(type));
}

import type { Finding, Findings } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { type Parameter, parameterAt, type Signature, versionsOf } from "../schema/signature.ts";
import type { ElementType } from "../tensor/element-type.ts";
import { constraintName, type ValueType } from "../tensor/value-type.ts";
import { nodePlace } from "./places.ts";

const LONGEST_TYPE_LIST = 12;

const plain = (type: string): string => type.replace(/^tensor\((.*)\)$/, "$1");

function notAllowed(node: Node, side: "inputs" | "outputs", index: number, type: string): Finding {
  const { opType, domain, opset } = node;
  const typesAt = (version: Signature): Parameter | undefined => parameterAt(version[side], index);
  const { name, types } = typesAt(node.signature as Signature) as Parameter;
  const later = versionsOf(opType, domain).find(
    (version) => version.since > opset && typesAt(version)?.types.has(type),
  );
  const allowed = types.size > LONGEST_TYPE_LIST ? "a type that it takes" : [...types].map(plain).join(", ");
  return {
    code: "type-not-allowed",
    severity: "error",
    message: `${side.slice(0, -1)} ${name} of ${opType} cannot be ${plain(type)} at opset ${opset}`,
    help: later ? `opset ${later.since} allows it` : `cast it to ${allowed}`,
  };
}

/** Holds the types of nodes against their signatures. It makes no strings or objects for a node that is right. */
export class TypeConstraints {
  private readonly facts: Facts;
  private readonly findings: Findings;
  private readonly tensorNames = new Map<ElementType | undefined, string | undefined>();
  // The type variables that the current node has bound, and their types.
  private readonly variables: string[] = [];
  private readonly bindings: string[] = [];
  private bound = 0;

  constructor(facts: Facts, findings: Findings) {
    this.facts = facts;
    this.findings = findings;
  }

  /** Reports the first type that is wrong, since the others tend to follow from it. Returns whether all are right. */
  check(node: Node, signature: Signature, written: Node): boolean {
    this.bound = 0;
    return (
      this.checkSide(node, "inputs", signature.inputs, written) &&
      this.checkSide(node, "outputs", signature.outputs, written)
    );
  }

  private nameOf(type: ValueType | undefined): string | undefined {
    if (type?.kind !== "tensor") return constraintName(type);
    let name = this.tensorNames.get(type.element);
    if (name === undefined) {
      name = constraintName(type);
      this.tensorNames.set(type.element, name);
    }
    return name;
  }

  /** The type that the variable has, which is `type` if it had none. */
  private bind(variable: string, type: string): string {
    for (let i = 0; i < this.bound; i++) if (this.variables[i] === variable) return this.bindings[i];
    this.variables[this.bound] = variable;
    this.bindings[this.bound++] = type;
    return type;
  }

  private checkSide(node: Node, side: "inputs" | "outputs", parameters: readonly Parameter[], written: Node): boolean {
    const count = side === "inputs" ? node.inputCount : node.outputCount;
    for (let i = 0; i < count; i++) {
      const value = side === "inputs" ? node.inputAt(i) : node.outputAt(i);
      const parameter = parameterAt(parameters, i);
      const type = value && parameter && this.nameOf(this.facts.type(value));
      if (!type) continue;
      const bound = parameter.arity === "mixed" ? type : this.bind(parameter.typeVariable, type);
      if (bound === type && parameter.types.has(type)) continue;
      const finding: Finding =
        bound === type
          ? notAllowed(node, side, i, type)
          : {
              code: "type-mismatch",
              severity: "error",
              message: `${node.opType} needs one type where it has ${plain(bound)} and ${plain(type)}`,
              help: "cast one of them",
            };
      this.findings.add(finding, nodePlace(written, { on: written[side][i] ?? value, text: plain(type) }));
      return false;
    }
    return true;
  }
}

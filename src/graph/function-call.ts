import type { Attribute } from "./attribute.ts";
import { renamedAttribute } from "./attribute.ts";
import { Copier } from "./copy.ts";
import type { LocalFunction } from "./model.ts";
import { Node } from "./node.ts";

/** A node and the local function that it calls. */
export interface FunctionCall {
  readonly node: Node;
  readonly callee: LocalFunction;
}

/** Whether a node of a function's body takes an attribute from the call. */
export function hasReferences({ attributes }: Node): boolean {
  for (let i = 0; i < attributes.length; i++) if (attributes[i].kind === "reference") return true;
  return false;
}

/**
 * The attributes with each reference replaced by what the call or a default gives it, after `adopt`. With neither,
 * the attribute is left out, and the operator's own default applies.
 */
export function boundAttributes(
  attributes: readonly Attribute[],
  { node, callee }: FunctionCall,
  adopt: (given: Attribute) => Attribute = (given) => given,
): Attribute[] {
  return attributes.flatMap((attribute) => {
    if (attribute.kind !== "reference") return attribute;
    const { name, value } = attribute;
    const given = node.attribute(value.target) ?? callee.defaults.find((other) => other.name === value.target);
    return given ? adopt(renamedAttribute(given, name)) : [];
  });
}

/** A node of a function's body as one call sees it. */
export function boundNode(node: Node, call: FunctionCall): Node {
  if (!hasReferences(node)) return node;
  return new Node(node.operator, node.inputs, node.outputs, boundAttributes(node.attributes, call));
}

/** Copies a function's body onto the inputs and attributes of one call. */
export class CallCopier extends Copier {
  private readonly call: FunctionCall;

  constructor(call: FunctionCall) {
    super();
    this.call = call;
    for (const [i, input] of call.callee.body.inputs.entries()) this.twins.set(input, call.node.inputs[i]);
  }

  protected override attributes(node: Node): readonly Attribute[] {
    return boundAttributes(super.attributes(node), this.call, (given) => this.attribute(given));
  }
}

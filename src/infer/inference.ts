import type { Finding } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import { placeOf } from "../graph/locate.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import type { ElementType } from "../tensor/element-type.ts";
import type { Tensor } from "../tensor/tensor.ts";
import type { ValueType } from "../tensor/value-type.ts";
import { constantOf, entriesOf } from "./constant.ts";
import type { Contradiction } from "./contradiction.ts";
import { completed, declaredFact, sourceFact } from "./declared.ts";
import { type Dims, type Fact, UNKNOWN } from "./fact.ts";
import { inferOperator } from "./operator.ts";
import { Site } from "./site.ts";

const faults = new WeakMap<Node, Contradiction>();
const undeclared = new WeakMap<Value, Fact>();

/** Types, shapes and small constants, worked out on demand and kept in the values. */
export class Inference implements Facts {
  readonly model: Model | undefined;

  constructor(model?: Model) {
    this.model = model;
  }

  type(value: Value): ValueType | undefined {
    return this.fact(value).type;
  }

  element(value: Value): ElementType | undefined {
    return this.fact(value).tensor?.element;
  }

  shape(value: Value): Dims | undefined {
    return this.fact(value).tensor?.shape;
  }

  constant(value: Value): Tensor | undefined {
    return constantOf(this.fact(value));
  }

  dims(value: Value): Dims | undefined {
    return entriesOf(this.fact(value));
  }

  /** The type that follows from the value's producer or initializer, whatever the file declares for it. */
  inferredType(value: Value): ValueType | undefined {
    const fact = this.fact(value);
    return (undeclared.get(value) ?? fact).type;
  }

  /** What is certainly wrong with the shapes, axes or subgraphs of a node. */
  contradictions(node: Node): Finding[] {
    for (const output of node.outputs) if (output) this.fact(output);
    const fault = faults.get(node);
    if (!fault) return [];
    const { code, message, help } = fault;
    return [{ code, severity: "error", message: `${node.opType} ${message}`, help, place: placeOf(node) }];
  }

  private fact(value: Value): Fact {
    if (value.inferred) return value.inferred as Fact;
    if (!value.producer) value.inferred = sourceFact(value);
    const stack = [value];
    while (stack.length > 0) {
      const top = stack[stack.length - 1];
      const height = stack.length;
      if (!top.inferred) {
        for (const input of top.producer?.inputs ?? []) if (input && !input.inferred) stack.push(input);
      }
      if (stack.length > height) continue;
      stack.pop();
      if (top.inferred) continue;
      if (top.producer) this.inferNode(top.producer);
      else top.inferred = sourceFact(top);
    }
    return value.inferred as Fact;
  }

  private inferNode(node: Node): void {
    const site = new Site(
      node,
      node.inputs.map((input) => input?.inferred as Fact | undefined),
    );
    const facts = node.signature && inferOperator(site, node.signature, () => []);
    if (site.contradiction) faults.set(node, site.contradiction);
    node.outputs.forEach((output, i) => {
      if (!output || output.inferred) return;
      const fact = facts?.[i] ?? UNKNOWN;
      output.inferred = facts ? completed(fact, output.declared) : declaredFact(output.declared);
      if (output.inferred !== fact) undeclared.set(output, fact);
    });
  }
}

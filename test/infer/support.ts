import { forEachNode } from "../../src/graph/graph.ts";
import type { Model } from "../../src/graph/model.ts";
import type { Value } from "../../src/graph/value.ts";
import { Inference } from "../../src/infer/inference.ts";
import { numbersOf, sizeOf, tensorOf } from "../../src/tensor/tensor.ts";
import { type TensorType, typeText } from "../../src/tensor/value-type.ts";
import { decodeText } from "../support/models.ts";
import { wrongClaims } from "./oracle.ts";

export interface Options {
  readonly opset?: number;
  /** Text inside the angle brackets after the graph's signature. */
  readonly values?: string;
  readonly functions?: string;
}

const imports = (opset: number): string => `opset_import: ["": ${opset}, "local": 1, "ai.onnx.ml": 3]`;

export const localFunction = (text: string): string => `<domain: "local", ${imports(21)}> ${text}\n`;

/** A model from its inputs and nodes, with questions about its values by name. */
export class Subject {
  readonly model: Model;
  readonly facts: Inference;

  constructor(inputs: string, nodes: string, { opset = 21, values, functions = "" }: Options = {}) {
    const graph = `main (${inputs}) => () ${values ? `<${values}>` : ""} { ${nodes} }`;
    this.model = decodeText(`<ir_version: 10, ${imports(opset)}> ${graph} ${functions}`);
    this.facts = new Inference(this.model);
  }

  value(name: string): Value {
    const values: (Value | undefined)[] = [];
    for (const body of this.model.bodies()) {
      values.push(...body.inputs, ...body.initializers);
      forEachNode(body, (node) => values.push(...node.outputs, ...node.subgraphs.flatMap(({ inputs }) => inputs)));
    }
    const found = values.find((value) => value?.name === name);
    if (!found) throw new Error(`no value ${name}`);
    return found;
  }

  /** With a bare "?" for each size that the model does not name. */
  type(name: string): string {
    return typeText(this.facts.type(this.value(name))).replace(/(?<=[[,])\?(\w+\([^)]*\)|[^,\]]*)/g, "?");
  }

  dim(name: string, axis: number): unknown {
    return this.facts.shape(this.value(name))?.[axis];
  }

  constant(name: string): number[] | undefined {
    const tensor = this.facts.constant(this.value(name));
    return tensor && numbersOf(tensor);
  }

  contradictions(): string[] {
    const found: string[] = [];
    this.model.forEachNode((node) => {
      for (const { code, message } of this.facts.contradictions(node)) found.push(`${code}: ${message}`);
    });
    return found;
  }

  /** Runs the model on ones, with 3, 4, 5 and so on for its symbols. */
  wrongClaims(): string[] {
    const symbols: unknown[] = [];
    const sizeFor = (dim: unknown): number => {
      if (typeof dim === "number") return dim;
      if (!symbols.includes(dim)) symbols.push(dim);
      return 3 + symbols.indexOf(dim);
    };
    const feeds = this.model.requiredInputs().map((input) => {
      const { element = "float32", shape: declared = [] } = input.declared as TensorType;
      const shape = declared.map(sizeFor);
      return [input, tensorOf(element, shape, new Array(sizeOf(shape)).fill(1))] as const;
    });
    return wrongClaims(this.model, new Map(feeds));
  }
}

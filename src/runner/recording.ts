import { unlessRefused } from "../diagnostics/error.ts";
import { evaluateNodes } from "../evaluate/interpreter.ts";
import type { Facts } from "../graph/facts.ts";
import { type Graph, readsOf } from "../graph/graph.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { Inference } from "../infer/inference.ts";
import { traitsOf } from "../operators/traits.ts";
import { type ElementType, isFloat } from "../tensor/element-type.ts";
import { type Datum, isTensor, sizeOf, type Tensor, tensorOf } from "../tensor/tensor.ts";
import { feedsOf } from "./reference.ts";
import type { Trial } from "./session.ts";

/** Past this many elements in all, results are forgotten once they are used, and the graph is not cut there. */
const MOST_KEPT_ELEMENTS = 2 ** 28;

/** Data without a pattern that a wrong kernel could share with the right one. */
export function sampleTensor(type: ElementType, shape: readonly number[]): Tensor {
  const entry = (_: unknown, i: number): number => (isFloat(type) ? 2 * Math.sin(1 + i * i) : Number(type === "bool"));
  return tensorOf(type, shape, Array.from({ length: sizeOf(shape) }, entry));
}

/** The evaluator's value on each edge of a model, and where the model can be cut. */
export class Recording {
  readonly model: Model;
  readonly facts: Facts;
  /** The nodes whose results are made up, since the evaluator cannot tell the runtime's. */
  readonly unevaluated = new Set<Node>();
  /** The model's inputs that are given a value. */
  readonly fed: ReadonlySet<Value>;
  private readonly data: Map<Value, Datum>;
  /** The values that depend on the inputs' elements. */
  private readonly varying: Set<Value | undefined>;
  private readonly plainTypes: ReadonlySet<ElementType | undefined>;
  private readonly recorded = new Set<Graph>();
  private keptElements = 0;

  constructor(model: Model, inputs: Trial["inputs"]) {
    this.model = model;
    this.facts = new Inference(model);
    this.data = new Map(feedsOf(model, inputs));
    this.fed = new Set(this.data.keys());
    this.varying = new Set(this.fed);
    const inputTypes = [...this.fed].map((input) => this.facts.element(input));
    this.plainTypes = new Set(["float32", ...inputTypes.filter((type) => type && isFloat(type))] as const);
    this.record(model.graph);
  }

  datumOf(value: Value): Datum | undefined {
    return this.data.get(value);
  }

  tensorOf(value: Value): Tensor | undefined {
    const datum = this.data.get(value);
    return datum && isTensor(datum) ? datum : undefined;
  }

  /**
   * Whether the value may become an input or an output of a trial. Runtimes treat constants, shapes, integers and
   * scalars in ways of their own, so a trial computes those as the model does.
   */
  isPlain(value: Value | undefined): boolean {
    const tensor = value && this.varying.has(value) ? this.tensorOf(value) : undefined;
    return !!tensor && this.plainTypes.has(tensor.type) && tensor.shape.length > 1 && tensor.data.length > 0;
  }

  /** A subgraph is evaluated once, whether or not the model takes it, on its holder's first data. */
  record(graph: Graph): void {
    if (this.recorded.has(graph)) return;
    this.recorded.add(graph);
    const holder = graph.owner && "opType" in graph.owner ? graph.owner : undefined;
    for (const [i, input] of holder ? graph.inputs.entries() : []) {
      const initial = holder?.is("Loop") && i > 1 ? holder.inputs[i] : undefined;
      const datum = (initial && (this.data.get(initial) ?? initial.initializer?.read())) ?? this.madeUp(input);
      if (datum) this.data.set(input, datum);
      this.varying.add(input);
    }
    const usesLeft = new Map<Value, number>();
    for (const node of graph.nodes()) {
      const reads = readsOf(node).filter((value) => value !== undefined);
      this.evaluate(node, reads);
      const varies = !traitsOf(node).readsFormOnly && reads.some((value) => this.varying.has(value));
      for (const output of node.outputs) {
        if (output && varies) this.varying.add(output);
        if (output && this.keptElements > MOST_KEPT_ELEMENTS) usesLeft.set(output, output.useCount);
      }
      for (const value of reads) {
        const left = usesLeft.get(value);
        if (left === 1) this.data.delete(value);
        else if (left) usesLeft.set(value, left - 1);
      }
    }
  }

  private evaluate(node: Node, reads: readonly Value[]): void {
    const outputs = node.outputs.filter((value) => value !== undefined);
    const feeds = new Map(
      reads.flatMap((value) => (this.data.has(value) ? [[value, this.data.get(value) as Datum]] : [])),
    );
    const results = unlessRefused(() => evaluateNodes([node], feeds, outputs, { model: this.model }));
    if (!results || traitsOf(node).random) this.unevaluated.add(node);
    for (const [i, output] of outputs.entries()) {
      const datum = results?.[i] ?? this.madeUp(output);
      if (datum) this.data.set(output, datum);
      if (datum && isTensor(datum)) this.keptElements += datum.data.length;
    }
  }

  private madeUp(value: Value): Tensor | undefined {
    const [type, shape] = [this.facts.element(value), this.facts.shape(value)];
    if (!type || !shape || type === "string") return undefined;
    const sizes = shape.map((size) => (typeof size === "number" ? size : 1));
    return unlessRefused(() => sampleTensor(type, sizes));
  }
}

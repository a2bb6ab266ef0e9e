import { typeOfDatum } from "../evaluate/feeds.ts";
import { Copier } from "../graph/copy.ts";
import { readsOf, visitWithSubgraphs } from "../graph/graph.ts";
import { Model } from "../graph/model.ts";
import { Node, operatorOf } from "../graph/node.ts";
import { Value } from "../graph/value.ts";
import { memorySource } from "../tensor/bytes.ts";
import { codeOfElementType } from "../tensor/element-type.ts";
import { storeTensor } from "../tensor/stored-tensor.ts";
import { type Datum, isTensor, numbersOf, type Tensor, tensorOf, vectorOf, zeros } from "../tensor/tensor.ts";
import { tensorType, type ValueType } from "../tensor/value-type.ts";
import type { Recording } from "./recording.ts";
import type { Trial } from "./session.ts";

/** Parts of a model side by side, as a model of their own. */
export interface Cut extends Trial {
  /** For each output, the position of its part. */
  readonly partOf: readonly number[];
}

/** A model without nodes, with the versions of another. */
export function emptyLike({ irVersion, imports }: Pick<Model, "irVersion" | "imports">): Model {
  const model = Object.assign(new Model(memorySource(new Uint8Array(0))), { irVersion, imports, isModified: true });
  model.graph.name = "trial";
  return model;
}

/** The nodes and all that they need up to plain values, in an order in which they can run. */
export function withCone(nodes: readonly Node[], recording: Recording): Node[] {
  const [given, seen, ordered] = [new Set(nodes), new Set<Node>(), [] as Node[]];
  const pending = nodes.map((node): [Node, boolean] => [node, false]).reverse();
  for (let entry = pending.pop(); entry; entry = pending.pop()) {
    const [node, isReady] = entry;
    if (isReady) ordered.push(node);
    if (seen.has(node)) continue;
    seen.add(node);
    pending.push([node, true]);
    for (const value of readsOf(node).toReversed())
      if (value?.producer && (given.has(value.producer) || !recording.isPlain(value)))
        pending.push([value.producer, false]);
  }
  return ordered;
}

/** Gives values names of our own, which every runtime and file format takes. Nodes keep theirs, for messages. */
class PartCopier extends Copier {
  private readonly fresh: (stem: string) => string;

  constructor(fresh: (stem: string) => string) {
    super();
    this.fresh = fresh;
  }

  protected override newValue(): Value {
    return new Value(this.fresh("value"));
  }

  protected override label(copy: Node, original: Node): void {
    const label = { name: this.fresh(`${original.name || "node"}_`), extras: undefined };
    copy.origin = { labelOf: () => label };
  }
}

class CutBuilder implements Cut {
  readonly model: Model;
  readonly inputs: Record<string, Datum> = {};
  readonly expected: (Datum | undefined)[] = [];
  readonly partOf: number[] = [];
  readonly isWhole = false;
  private readonly recording: Recording;
  private readonly sources = new Map<Value, Value>();
  private readonly symbols: ReadonlySet<unknown>;
  private serial = 0;

  constructor(recording: Recording) {
    const { model, facts, fed } = recording;
    this.recording = recording;
    this.model = emptyLike(model);
    this.model.mustEmbedData = model.mustEmbedData;
    for (const tensor of model.externalTensors) this.model.externalTensors.push(tensor);
    this.symbols = new Set([...fed].flatMap((input) => facts.shape(input) ?? []));
  }

  addPart(nodes: readonly Node[], position: number): void {
    const { recording, model } = this;
    const cone = withCone(nodes, recording);
    const copier = new PartCopier(this.fresh);
    const read = new Set(cone.flatMap(readsOf));
    for (const node of cone) {
      for (const value of readsOf(node))
        if (value && !copier.twins.has(value)) copier.twins.set(value, this.sourceFor(value));
      model.graph.insert(copier.node(node));
      visitWithSubgraphs(node, (inner) => this.addFunctionsFor(inner));
    }
    const isKnown = !cone.some((node) => recording.unevaluated.has(node));
    for (const node of nodes) {
      const outputs = node.outputs.filter((value) => value !== undefined);
      const unread = outputs.filter((value) => value.useCount > 0 && !read.has(value));
      const plain = unread.filter((value) => recording.isPlain(value) || this.isModelOutput(value));
      const hasReader = outputs.some((value) => read.has(value));
      for (const value of plain.length > 0 || hasReader ? plain : [unread[0] ?? outputs[0]]) {
        this.addOutput(value, copier.twinOf(value) as Value, isKnown);
        this.partOf.push(position);
      }
    }
  }

  /** The same way out as `addPart` gives the node's result, from a stored copy of it. */
  addControl({ outputs }: Node): void {
    const value = outputs.find((output) => output && this.recording.tensorOf(output));
    const tensor = value && this.recording.tensorOf(value);
    if (tensor) this.addOutput(value, this.stored(tensor), true);
  }

  private readonly fresh = (stem: string): string => `${stem}${this.serial++}`;

  private isModelOutput(value: Value): boolean {
    return this.recording.model.graph.outputs.includes(value);
  }

  private addFunctionsFor(node: Node): void {
    const { model } = this.recording;
    if (model.functionOf(node)) for (const [key, local] of model.functions) this.model.functions.set(key, local);
  }

  /** The sizes that the model's inputs leave free stay free, since some runtimes fail on just those. */
  private typeOf(value: Value): ValueType | undefined {
    const { recording } = this;
    const [tensor, shape] = [recording.tensorOf(value), recording.facts.shape(value)];
    if (!tensor || recording.fed.has(value)) return recording.facts.type(value);
    const sizes = tensor.shape.map((size, i) => (shape?.[i] && this.symbols.has(shape[i]) ? shape[i] : size));
    return tensorType(tensor.type, shape?.length === tensor.shape.length ? sizes : tensor.shape);
  }

  private sourceFor(value: Value): Value {
    const { recording } = this;
    const datum = recording.datumOf(value);
    const source =
      this.sources.get(value) ??
      (datum && isTensor(datum) && !recording.isPlain(value) && !recording.fed.has(value)
        ? this.stored(datum)
        : value.initializer && !datum
          ? this.initializer(value.initializer)
          : this.input(this.typeOf(value), datum));
    this.sources.set(value, source);
    return source;
  }

  private initializer(initializer: Value["initializer"]): Value {
    const value = Object.assign(new Value(this.fresh("weight")), { initializer });
    this.model.graph.initializers.push(value);
    return value;
  }

  private stored(tensor: Tensor): Value {
    return this.initializer(storeTensor(tensor));
  }

  private input(declared: ValueType | undefined, datum: Datum | undefined): Value {
    const value = Object.assign(new Value(this.fresh("input")), { declared, isInput: true });
    this.model.graph.inputs.push(value);
    if (datum) this.inputs[value.name] = datum;
    return value;
  }

  private call(opType: string, inputs: Value[], attributes?: Node["attributes"]): Value {
    const output = new Value(this.fresh("value"));
    this.model.graph.insert(new Node(operatorOf(opType, this.model.opset), inputs, [output], attributes));
    return output;
  }

  /** What is not plain leaves the model as a row of floats, added to an input so that it is no constant. */
  private addOutput(value: Value, twin: Value, isKnown: boolean): void {
    const { recording } = this;
    const tensor = recording.tensorOf(value);
    let [output, datum, declared] = [twin, recording.datumOf(value), this.typeOf(value)];
    if (tensor?.data.length && tensor.type !== "string" && !recording.isPlain(value) && !this.isModelOutput(value)) {
      const shape = [1, tensor.data.length];
      const to = { name: "to", kind: "int", value: codeOfElementType("float32") } as const;
      const floats = tensor.type === "float32" ? twin : this.call("Cast", [twin], [to]);
      const row = this.call("Reshape", [floats, this.stored(vectorOf("int64", shape))]);
      datum = tensorOf("float32", shape, numbersOf(tensor));
      declared = typeOfDatum(datum);
      output = this.call("Add", [this.input(declared, zeros("float32", shape)), row]);
    }
    output.declared = declared;
    this.model.graph.outputs.push(output);
    this.expected.push(isKnown ? datum : undefined);
  }
}

/** Each part reads the evaluator's values, so a wrong number in one does not spread to another. */
export function cutOf(parts: readonly (readonly Node[])[], recording: Recording): Cut {
  const cut = new CutBuilder(recording);
  for (const [position, nodes] of parts.entries()) cut.addPart(nodes, position);
  return cut;
}

/** The trial of a node without the node. If this fails too, the trial is at fault. */
export function controlOf(node: Node, recording: Recording): Trial {
  const cut = new CutBuilder(recording);
  cut.addControl(node);
  return cut;
}

import { OnnxFnError } from "../diagnostics/error.ts";
import type { AttachedDefinition } from "../graph/custom-definition.ts";
import { boundNode, type FunctionCall } from "../graph/function-call.ts";
import type { Graph } from "../graph/graph.ts";
import { placeOf } from "../graph/locate.ts";
import type { Model } from "../graph/model.ts";
import type { Node, Ports } from "../graph/node.ts";
import { Value } from "../graph/value.ts";
import { storeTensor } from "../tensor/stored-tensor.ts";
import { type Datum, isTensor, type Tensor, withElementLimit, withLender } from "../tensor/tensor.ts";
import { Arena } from "./arena.ts";
import { checkArguments } from "./arguments.ts";
import { type Call, invalid, type Kernel, unsupported } from "./kernel.ts";
import { kernelOf } from "./kernels/index.ts";
import { roundResult, widen, widenedType } from "./precision.ts";
import { randomStream } from "./random.ts";
import { type Schedule, scheduleOf, withLateWeights } from "./schedule.ts";

export interface EvaluateOptions {
  /** `float64` carries every float16, bfloat16 and float32 value as float64. Constants keep their stored values. */
  readonly precision?: "declared" | "float64";
  /** Where local functions are looked up. */
  readonly model?: Model;
  /** For random operators that have no seed of their own. */
  readonly seed?: number;
  /** The most elements that a kernel may allocate for one tensor. */
  readonly maxElements?: number;
  /** Sees each result, and may return another to take its place. */
  readonly onValue?: (value: Value, datum: Datum) => Datum | undefined;
}

/** Loop iterations, branches and function calls in one evaluation, all together. */
const MAX_BODY_RUNS = 1_000_000;
const MAX_CALL_DEPTH = 200;

type Data = readonly (Datum | undefined)[];

/** The main graph or one call of a function. Subgraphs share the frame, since they hold the same Value objects. */
interface Frame {
  /** An omitted input of a function is listed as undefined. */
  readonly values: Map<Value, Datum | undefined>;
  readonly call?: FunctionCall;
  readonly depth: number;
  /** Lends arrays to kernels and to the reading of weights, and to nothing else. */
  readonly arena?: Arena;
}

class Interpreter {
  private readonly options: EvaluateOptions;
  private readonly isWide: boolean;
  private schedules: Map<Graph, Schedule> | undefined;
  private streams: Map<Node | undefined, () => number> | undefined;
  private feeds: ReadonlyMap<Value, Datum> | undefined;
  private bodyRuns = 0;

  constructor(options: EvaluateOptions) {
    this.options = options;
    this.isWide = options.precision === "float64";
  }

  run(nodes: readonly Node[], feeds: ReadonlyMap<Value, Datum>, wanted: readonly Value[]): Datum[] {
    // An observer may keep the results that it sees.
    const arena = this.options.onValue ? undefined : new Arena();
    const frame: Frame = { values: new Map(), depth: 0, arena };
    this.feeds = feeds;
    try {
      this.runSchedule(scheduleOf(withLateWeights(nodes), wanted, "all"), frame);
      return wanted.map((value) => this.require(value, frame)).map((datum) => arena?.detached(datum) ?? datum);
    } finally {
      arena?.close();
    }
  }

  /** Takes its inputs by position, since one value may be given two different data. */
  runAlone(node: Node, inputs: Data): Data {
    const carried = inputs.map((datum) => datum && this.carried(datum));
    return this.runNode(node, { values: new Map(), depth: 0 }, carried);
  }

  private carried(datum: Datum): Datum {
    return this.isWide ? widen(datum) : datum;
  }

  private read(value: Value, { values, arena }: Frame): Datum | undefined {
    const known = values.get(value);
    if (known || values.has(value)) return known;
    const stored = withLender(arena, () => {
      const fed = this.feeds?.get(value);
      if (fed) return this.carried(arena?.adopted(fed) ?? fed);
      return this.carried((value.initializer ?? invalid(`nothing gives "${value.name}" a value`)).read());
    });
    values.set(value, stored);
    arena?.hold(value, stored);
    return stored;
  }

  private require(value: Value, frame: Frame): Datum {
    return this.read(value, frame) ?? invalid(`"${value.name}" is an omitted input`);
  }

  private runSchedule({ nodes, released }: Schedule, frame: Frame): void {
    const { onValue } = this.options;
    const { values, arena } = frame;
    for (let step = 0; step < nodes.length; step++) {
      const { outputs } = nodes[step];
      const results = this.runNode(nodes[step], frame);
      for (let i = 0; i < outputs.length; i++) {
        const output = outputs[i];
        const result = results[i];
        if (!output || !result) continue;
        values.set(output, onValue?.(output, result) ?? result);
        arena?.hold(output, result);
      }
      released[step]?.forEach((value) => {
        arena?.release(value);
        values.delete(value);
      });
      arena?.collect();
    }
  }

  private runNode(node: Node, frame: Frame, given?: Data): Data {
    try {
      const inputs = given ?? node.inputs.map((value) => value && this.read(value, frame));
      const bound = frame.call ? boundNode(node, frame.call) : node;
      const { definition } = node.operator;
      if (definition) return this.callBody(definition, bound, inputs, frame);
      const callee = this.options.model?.functionOf(node);
      const results = callee
        ? this.callFunction({ callee, node: bound }, inputs, frame)
        : this.callKernel(bound, inputs, frame);
      const missing = node.outputs.findIndex((output, i) => output && !results[i]);
      if (missing >= 0) invalid(`${node.opType} has no output ${missing + 1} with these attributes`);
      return results;
    } catch (error) {
      if (!(error instanceof OnnxFnError) || error.place) throw error;
      throw new OnnxFnError(error.code, error.failure, error.message, { help: error.help, place: placeOf(node) });
    }
  }

  private callKernel(node: Node, inputs: Data, frame: Frame): Data {
    const kernel = kernelOf(node) ?? unsupported(operatorText(node));
    checkArguments(node, inputs, this.isWide);
    const optional = (index: number): Tensor | undefined => {
      const datum = inputs[index];
      return !datum || isTensor(datum) ? datum : invalid(`input ${index + 1} of ${node.opType} must be a tensor`);
    };
    let stream: (() => number) | undefined;
    const call: Call = {
      node,
      inputs,
      optional,
      tensor: (index) => optional(index) ?? invalid(`${node.opType} needs its input ${index + 1}`),
      resultType: (declared) => (this.isWide ? widenedType(declared) : declared),
      // A subgraph gets no arena, because the kernel keeps its results where no value holds them.
      runGraph: (graph, data) =>
        withLender(undefined, () => this.runSubgraph(graph, data, { ...frame, arena: undefined })),
      random: () => {
        stream ??= this.streamOf(node);
        return stream();
      },
    };
    const { maxElements } = this.options;
    const compute = (): ReturnType<Kernel> => withLender(frame.arena, () => kernel(call));
    const result = maxElements === undefined ? compute() : withElementLimit(maxElements, compute);
    const results = (Array.isArray(result) ? result : [result]) as Data;
    return results.map((datum) => datum && (this.isWide ? widen(datum) : roundResult(datum, inputs)));
  }

  /** The body is written anew for the data at hand, so it knows every shape and may treat each input as stored. */
  private callBody({ bodyFor }: AttachedDefinition, node: Node, inputs: Data, caller: Frame): Data {
    checkArguments(node, inputs, this.isWide);
    const frame: Frame = { values: new Map(), depth: caller.depth + 1, arena: caller.arena };
    const standIns = inputs.map((datum, i) => {
      if (!datum) return undefined;
      if (!isTensor(datum)) invalid(`input ${i + 1} of ${node.opType} must be a tensor`);
      const standIn = Object.assign(new Value(""), { initializer: storeTensor(datum) });
      frame.values.set(standIn, datum);
      return standIn;
    });
    try {
      const { nodes, outputs } = bodyFor(node, standIns).fragment;
      const wanted = outputs.filter((output) => output !== undefined);
      new Interpreter({ ...this.options, onValue: undefined }).runSchedule(scheduleOf(nodes, wanted, "own"), frame);
      return this.leave(frame, outputs);
    } catch (error) {
      if (!(error instanceof OnnxFnError)) throw error;
      // The place is the model's node, and not one of the body.
      if (error.code === "not-covered") unsupported(`this node: ${error.message}`);
      throw new OnnxFnError(error.code, error.failure, error.message, { help: error.help });
    }
  }

  /** A node with a seed has a stream of its own; the others share one. */
  private streamOf(node: Node): () => number {
    const attribute = node.attribute("seed");
    const seed = attribute?.kind === "int" || attribute?.kind === "float" ? attribute.value : undefined;
    const owner = seed === undefined ? undefined : node;
    this.streams ??= new Map();
    const stream = this.streams.get(owner) ?? randomStream(seed ?? this.options.seed ?? 0);
    this.streams.set(owner, stream);
    return stream;
  }

  private runBody(graph: Graph, frame: Frame): void {
    if (++this.bodyRuns > MAX_BODY_RUNS) {
      const message = `loops, branches and functions ran more than ${MAX_BODY_RUNS} times`;
      throw new OnnxFnError("loop-limit", "undecided", message, { help: "check the trip count and the condition" });
    }
    this.schedules ??= new Map();
    const schedule = this.schedules.get(graph) ?? scheduleOf(graph.nodes(), graph.outputs, "own");
    this.schedules.set(graph, schedule);
    this.runSchedule(schedule, frame);
  }

  private runSubgraph(graph: Graph, data: readonly Datum[], frame: Frame): Datum[] {
    const { inputs } = graph;
    if (data.length > inputs.length || inputs.some((input, i) => i >= data.length && !input.initializer)) {
      invalid(`a subgraph with ${inputs.length} inputs is given ${data.length}`);
    }
    for (let i = 0; i < data.length; i++) frame.values.set(inputs[i], data[i]);
    this.runBody(graph, frame);
    return graph.outputs.map((value) => this.require(value, frame));
  }

  private callFunction(call: FunctionCall, inputs: Data, caller: Frame): Data {
    const { name, body } = call.callee;
    if (caller.depth >= MAX_CALL_DEPTH) invalid(`function ${name} calls itself, or lies ${MAX_CALL_DEPTH} calls deep`);
    if (inputs.length > body.inputs.length) invalid(`function ${name} takes ${body.inputs.length} inputs`);
    const frame: Frame = {
      values: new Map(body.inputs.map((input, i) => [input, inputs[i]])),
      call,
      depth: caller.depth + 1,
      arena: caller.arena,
    };
    this.runBody(body, frame);
    return this.leave(frame, body.outputs);
  }

  /** The results of a call, whose frame then holds nothing. The caller holds them before the arena collects again. */
  private leave(frame: Frame, outputs: Ports): Data {
    const results = outputs.map((value) => value && this.read(value, frame));
    for (const value of frame.values.keys()) frame.arena?.release(value);
    return results;
  }
}

export function operatorText({ domain, opType, opset }: Node): string {
  return domain ? `${domain}.${opType}` : `${opType} at opset ${opset}`;
}

/** Runs nodes in the given order, each at its own opset. A free value that is not fed is read from its initializer. */
export function evaluateNodes(
  nodes: readonly Node[],
  feeds: ReadonlyMap<Value, Datum>,
  wanted: readonly Value[],
  options: EvaluateOptions = {},
): Datum[] {
  return new Interpreter(options).run(nodes, feeds, wanted);
}

/** The outputs of the main graph, in order. */
export function evaluateModel(model: Model, feeds: ReadonlyMap<Value, Datum>, options: EvaluateOptions = {}): Datum[] {
  return evaluateNodes(model.graph.nodes(), feeds, model.graph.outputs, { model, ...options });
}

/** The results of one node, by position. Its subgraphs may capture initializers only. */
export function evaluateNode(node: Node, inputs: Data, options: EvaluateOptions = {}): (Datum | undefined)[] {
  const results = new Interpreter(options).runAlone(node, inputs);
  return node.outputs.map((_, i) => results[i]);
}

export const hasKernel = (node: Node): boolean => (kernelOf(node) ?? node.operator.definition) !== undefined;

import type { Finding } from "../diagnostics/finding.ts";
import type { Fragment } from "../graph/builder.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import type { Stamp } from "../graph/patch.ts";
import { storedTensorOf, type Value } from "../graph/value.ts";
import { FOUR_BITS_SINCE } from "../lowerings/weights.ts";
import { RepackedTensor } from "../tensor/repacked-tensor.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";

/** Before this IR version, every initializer must be an input too. */
const FREE_INITIALIZERS_SINCE = 4;

export function repackedIn(node: Node): RepackedTensor | undefined {
  const tensor = node.is("Constant") ? storedTensorOf(node.outputAt(0) as Value) : undefined;
  return tensor instanceof RepackedTensor ? tensor : undefined;
}

/** Stores each repacked weight once, as an initializer of the main graph, however many nodes and branches read it. */
export class RepackedWeights {
  private readonly model: Model;
  private readonly values = new Map<StoredTensor | undefined, Map<string, Value>>();

  constructor(model: Model) {
    this.model = model;
  }

  /** The fragment without its Constant nodes for such weights. The stamp puts the initializers in their place. */
  takeFrom(fragment: Fragment, stamp: Stamp): Fragment {
    if (this.model.irVersion < FREE_INITIALIZERS_SINCE || !fragment.nodes.some(repackedIn)) return fragment;
    for (const node of fragment.nodes) {
      const tensor = repackedIn(node);
      if (tensor) stamp.twins.set(node.outputs[0] as Value, this.initializerOf(tensor, stamp));
    }
    return { ...fragment, nodes: fragment.nodes.filter((node) => !repackedIn(node)) };
  }

  private initializerOf(tensor: RepackedTensor, stamp: Stamp): Value {
    const { origin, recipe } = tensor.provenance;
    const known = this.values.get(origin) ?? new Map<string, Value>();
    const key = `${recipe} ${tensor.type}[${tensor.shape}]`;
    let value = known.get(key);
    if (!value || value.isDropped) {
      value = stamp.initializer(tensor);
      this.model.graph.initializers.push(value);
      this.values.set(origin, known.set(key, value));
    }
    return value;
  }
}

/** Tells what the model would save at the opset that has 4-bit integers. */
export function widenedWeightsNote({ graph, opset }: Model, highestOpset = Infinity): Finding | undefined {
  const savingOf = ({ initializer, isDropped }: Value): number =>
    !isDropped && initializer instanceof RepackedTensor && initializer.isWidened ? initializer.size >> 1 : 0;
  const saved = graph.initializers.reduce((sum, value) => sum + savingOf(value), 0);
  if (saved === 0 || opset >= FOUR_BITS_SINCE || highestOpset < FOUR_BITS_SINCE) return undefined;
  const message = `weights of 4 bits or fewer are stored in 8: opset ${FOUR_BITS_SINCE} would save ${Number((saved / 1e6).toPrecision(2))} MB`;
  return {
    code: "widened-weights",
    severity: "note",
    message,
    help: `pass --opset ${FOUR_BITS_SINCE} if your runtime has it`,
  };
}

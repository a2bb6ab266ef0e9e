import { unlessRefused } from "../diagnostics/error.ts";
import { randomStream } from "../evaluate/random.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node, Ports } from "../graph/node.ts";
import { Value } from "../graph/value.ts";
import { storeTensor } from "../tensor/stored-tensor.ts";
import { vectorOf } from "../tensor/tensor.ts";
import { asTensorType, staticSizeOf, tensorType, type ValueType } from "../tensor/value-type.ts";
import { elementCount, type Layout } from "./probe/layouts.ts";
import { isElementWise } from "./probe/operators.ts";
import { Prober } from "./probe/prober.ts";
import { KEPT_SIZES, shrunkScale } from "./probe/scales.ts";
import { runProgram } from "./rule/program.ts";
import { smallShapesOf } from "./small-shapes.ts";
import { smallWeightsOf } from "./small-weights.ts";

/** Up to this many elements, the real shapes are cheap enough. */
const LARGEST_UNSHRUNK = 4096;

function accepts(node: Node, prober: Prober, layout: Layout): boolean {
  const program = {
    nodes: [node],
    outputs: node.outputs.filter((output) => output !== undefined),
    maxElements: 2 ** 22,
  };
  return unlessRefused(() => runProgram(program, prober.probe(layout, "ordinary"), "declared")) !== undefined;
}

/**
 * Small input types that the node accepts, so that a rule which bakes static sizes into its nodes can be built
 * again for verification. Undefined if the real ones are small or cannot be shrunk.
 */
export function shrinkInputTypes(node: Node, facts: Facts): (ValueType | undefined)[] | undefined {
  if (node.hasSubgraphs || isElementWise(node)) return undefined;
  const types = node.inputs.map((input) => input && facts.type(input));
  const size = types.reduce((total, type) => total + staticSizeOf(asTensorType(type)?.shape), 0);
  if (size <= LARGEST_UNSHRUNK || types.some((type) => type && type.kind !== "tensor")) return undefined;
  const prober = new Prober([{ nodes: [node], outputs: [] }], facts, randomStream(0));
  for (const kept of KEPT_SIZES) {
    const scale = shrunkScale(prober, kept, false);
    if (elementCount(scale.unit) >= size) continue;
    for (const layout of scale.layouts) {
      if (elementCount(layout) > 2 ** 20 || !accepts(node, prober, layout)) continue;
      return types.map((type, index) => {
        const shape = layout.shapes[prober.inputs.findIndex(({ value }) => value === node.inputs[index])];
        if (!shape || type?.kind !== "tensor") return type;
        return { ...type, shape: type.shape?.map((dim, axis) => (typeof dim === "number" ? shape[axis] : dim)) };
      });
    }
  }
  return undefined;
}

const standIn = (declared: ValueType): Value => Object.assign(new Value(""), { declared, isInput: true });

/** Small values to take the place of a node's inputs; undefined if there is no need or no way. */
export function smallInputs(node: Node, facts: Facts): Ports | undefined {
  const weights = smallWeightsOf(node, facts, LARGEST_UNSHRUNK);
  if (weights) return weights;
  const smallShapes = smallShapesOf(node, facts, LARGEST_UNSHRUNK);
  const types = smallShapes ? undefined : shrinkInputTypes(node, facts);
  if (!smallShapes && !types) return undefined;
  return node.inputs.map((input, i) => {
    const [small, type] = [smallShapes?.[i], types?.[i]];
    if (!input) return undefined;
    if (!small) return type && type !== facts.type(input) ? standIn(type) : input;
    if ("shape" in small) return standIn(tensorType(facts.element(input), small.shape));
    const initializer = storeTensor(vectorOf(facts.element(input) ?? "int64", small.sizes));
    return Object.assign(new Value(""), { initializer });
  });
}

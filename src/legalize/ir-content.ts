import { graphsOf } from "../graph/graph.ts";
import type { LocalFunction, Model } from "../graph/model.ts";
import { codeOfElementType, onnxNameOf } from "../tensor/element-type.ts";
import { contentOf } from "./content.ts";

/** The newest IR version that we know. */
export const LATEST_IR_VERSION = 14;

/** From IR 3 on, the newest opset that was released with each IR version. */
const LAST_OPSETS: Readonly<Record<string, readonly number[] | undefined>> = {
  "": [8, 9, 10, 11, 14, 18, 20, 22, 23, 24, 27, 28],
  "ai.onnx.ml": [1, 1, 1, 2, 2, 3, 4, 5],
  "ai.onnx.preview.training": [0, 0, 0, 0, 1],
};

/** From IR 3 on, the highest element type code of each IR version. */
const LAST_TYPE_CODES = [15, 16, 16, 16, 16, 16, 20, 22, 23, 24, 26, 28];

function firstIrWith(lastOfEach: readonly number[], wanted: number): number {
  const index = lastOfEach.findIndex((last) => last >= wanted);
  return 3 + (index < 0 ? lastOfEach.length - 1 : index);
}

/** The IR version that an opset was released with; 3 for a domain that is not the standard's. */
export function irVersionOfOpset(opset: number, domain = ""): number {
  const released = Object.hasOwn(LAST_OPSETS, domain) ? LAST_OPSETS[domain] : undefined;
  return released ? firstIrWith(released, opset) : 3;
}

export const irVersionOfFunction = ({ overload, defaults }: LocalFunction): number =>
  overload ? 10 : defaults.length > 0 ? 9 : 8;

/** The things in a model that came after IR 3, each with the IR version that brought it. */
export function irFeaturesOf(model: Model): Map<string, number> {
  const features = new Map<string, number>();
  const { elements, kinds, hasSparseData } = contentOf(model);
  for (const kind of kinds) if (kind === "optional" || kind === "sparse_tensor") features.set(`${kind} types`, 8);
  if (hasSparseData) features.set("sparse tensors", 6);
  for (const graph of model.bodies().flatMap(graphsOf)) {
    const listed = new Set(graph.inputs);
    for (const value of graph.initializers) {
      if (value.isDropped) continue;
      if (!listed.has(value)) features.set("initializers that are not inputs", 4);
      else if (value.isInput) features.set("inputs with a default", 4);
    }
  }
  for (const element of elements) {
    const version = element ? firstIrWith(LAST_TYPE_CODES, codeOfElementType(element)) : 3;
    if (element && version > 3) features.set(`the type ${onnxNameOf(element)}`, version);
  }
  for (const local of model.functions.values()) {
    const version = irVersionOfFunction(local);
    features.set(["local functions", "function attribute defaults", "function overloads"][version - 8], version);
  }
  if (model.hasTraining) features.set("training graphs", 7);
  if (model.hasDeviceConfigurations) features.set("device configurations", 11);
  return features;
}

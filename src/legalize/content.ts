import { tensorsIn } from "../graph/attribute.ts";
import { graphsOf } from "../graph/graph.ts";
import type { Model } from "../graph/model.ts";
import { traitsOf } from "../operators/traits.ts";
import { type ElementType, elementTypeOfCode, elementTypeOfOnnxName } from "../tensor/element-type.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import type { ValueType } from "../tensor/value-type.ts";

/** The types that a model mentions anywhere: in declarations, stored tensors and attributes. */
export interface Content {
  readonly elements: Set<ElementType | undefined>;
  readonly kinds: Set<ValueType["kind"]>;
  hasSparseData: boolean;
  /** A function's caller chooses a type. */
  hasOpenType: boolean;
}

const TYPE_ATTRIBUTES = ["to", "dtype", "output_dtype", "output_datatype"];

export function contentOf(model: Model): Content {
  const content: Content = { elements: new Set(), kinds: new Set(), hasSparseData: false, hasOpenType: false };
  const addType = (outermost: ValueType | undefined): void => {
    for (let type = outermost; type; type = "item" in type ? type.item : undefined) {
      content.kinds.add(type.kind);
      if ("element" in type) content.elements.add(type.element);
    }
  };
  const addTensor = ({ type, isSparse }: StoredTensor): void => {
    content.elements.add(type);
    content.hasSparseData ||= isSparse;
  };
  for (const graph of model.bodies().flatMap(graphsOf)) {
    for (const { value, type } of graph.declarations) if (!value.isDropped) addType(type);
    for (const { initializer, isDropped } of graph.initializers) if (initializer && !isDropped) addTensor(initializer);
  }
  model.forEachNode(({ attributes, signature }) => {
    for (const attribute of attributes) {
      for (const tensor of tensorsIn(attribute)) addTensor(tensor);
      if (!signature || !TYPE_ATTRIBUTES.includes(attribute.name)) continue;
      if (attribute.kind === "int") content.elements.add(elementTypeOfCode(attribute.value));
      content.hasOpenType ||= attribute.kind === "reference";
    }
    if (signature && traitsOf(signature.id).onSequences) content.kinds.add("sequence");
    if (signature?.id === "Optional") content.kinds.add("optional");
  });
  return content;
}

/** The element types that operators yield without being told to. */
const IMPLIED = ["float32", "int64", "int32", "uint8", "bool"];

/** Whether some value of the model may have the type, which is in the notation of signatures. */
export function mayOccur(type: string, { elements, kinds, hasOpenType }: Content): boolean {
  if (type.includes("seq(") && !kinds.has("sequence")) return false;
  if (type.includes("optional(") && !kinds.has("optional")) return false;
  const element = elementTypeOfOnnxName(/(\w+)\)/.exec(type)?.[1] ?? "");
  return element !== undefined && (hasOpenType || elements.has(element) || IMPLIED.includes(element));
}

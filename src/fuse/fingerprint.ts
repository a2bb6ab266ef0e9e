import type { Attribute } from "../graph/attribute.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { attributeKey } from "../operators/alike.ts";
import { isFloat } from "../tensor/element-type.ts";
import { type Tensor, tensorKey } from "../tensor/tensor.ts";
import { cachedTypeText } from "../tensor/value-type.ts";
import type { Candidate } from "./native.ts";
import type { Region } from "./region.ts";
import { MADE_UP_SIZE } from "./view/dims.ts";
import { uniformNumber } from "./view/operators.ts";

const contentsTexts = new WeakMap<Tensor, string>();

function contentsText(tensor: Tensor): string {
  let text = contentsTexts.get(tensor);
  if (text === undefined) {
    const number = uniformNumber(tensor);
    text = number === undefined ? tensorKey(tensor) : `${tensor.type}[${tensor.shape}]*${number}`;
    contentsTexts.set(tensor, text);
  }
  return text;
}

/** A native node reads a `leaf`, and takes in a `constant`. Of any other value at a region's edge only the type counts. */
export type Role = "leaf" | "constant" | "typed";

/** All that a verdict may rest on of a value in that role. */
export function valueKey(value: Value, role: Role, facts: Facts): string {
  const constant = role === "typed" ? undefined : facts.constant(value);
  if (role === "constant") return constant ? contentsText(constant) : "";
  const type = cachedTypeText(facts.type(value));
  // Weights do not take part in the verdict, unless they are all one number.
  const isWeight = constant && isFloat(constant.type) && uniformNumber(constant) === undefined;
  const contents = constant && !isWeight ? contentsText(constant) : role === "leaf" ? facts.dims(value) : undefined;
  return contents === undefined ? type : `${type} ${contents}`;
}

const attributeText = (attribute: Attribute): string | undefined =>
  attribute.kind === "tensor" ? `${attribute.name}=${contentsText(attribute.value.read())}` : attributeKey(attribute);

/** Sizes that inference made up are told apart by their order alone. */
function withNumberedSymbols(text: string): string {
  const symbols: string[] = [];
  return text.replace(MADE_UP_SIZE, (symbol) => {
    if (!symbols.includes(symbol)) symbols.push(symbol);
    return `?${symbols.indexOf(symbol)}`;
  });
}

const isPlain = ({ kind }: Attribute): boolean => !/graph|tensors|sparse/.test(kind);

/** Equal for two candidates only if one verdict holds for both. Undefined if that is not worth telling. */
export function fingerprintOf(candidate: Candidate, region: Region, facts: Facts): string | undefined {
  const values: Value[] = [];
  const idOf = (value: Value | undefined): number => {
    const id = value ? values.indexOf(value) : -1;
    return value && id < 0 ? values.push(value) - 1 : id;
  };
  let text = `${candidate.opset} ${region.nodes[0].opset}`;
  const addNode = (node: Node): void => {
    text += `;${node.id}`;
    for (let i = 0; i < node.outputCount; i++) text += ` ${idOf(node.outputAt(i))}`;
    text += " <";
    for (let i = 0; i < node.inputCount; i++) text += ` ${idOf(node.inputAt(i))}`;
    for (const attribute of node.attributes) text += ` ${attributeText(attribute)}`;
  };
  for (const nodes of [region.nodes, candidate.fragment.nodes]) {
    if (!nodes.every(({ attributes }) => attributes.every(isPlain))) return undefined;
    nodes.forEach(addNode);
  }
  const addValues = (list: Iterable<Value | undefined>, role: Role): void => {
    for (const value of list) text += `;${idOf(value)} ${value && valueKey(value, role, facts)}`;
  };
  addValues(region.outputs, "typed");
  addValues(region.constants, "constant");
  addValues(region.formSources, "typed");
  addValues(candidate.leaves, "leaf");
  return text.includes("?") ? withNumberedSymbols(text) : text;
}

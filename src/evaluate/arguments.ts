import { OnnxFnError } from "../diagnostics/error.ts";
import type { Node } from "../graph/node.ts";
import { unknownAttributeOf } from "../graph/unknown-attribute.ts";
import { acceptsElement, type Parameter, parameterAt } from "../schema/signature.ts";
import type { ElementType } from "../tensor/element-type.ts";
import { type Datum, isTensor, sizeOf, type Tensor } from "../tensor/tensor.ts";
import { invalid, pastLimit } from "./kernel.ts";

function accepts(parameter: Parameter, type: ElementType, isWide: boolean): boolean {
  return acceptsElement(parameter, type) || (isWide && type === "float64" && acceptsElement(parameter, "float32"));
}

const MAX_RANK = 64;
/** An empty tensor takes no memory whatever its other sizes, but kernels walk those sizes and build tables for them. */
const MAX_EMPTY_SPAN = 2 ** 24;

function checkShape({ shape, data }: Tensor): void {
  if (shape.length > MAX_RANK) pastLimit(`a tensor of rank ${shape.length}`, `${MAX_RANK} axes`);
  if (data.length === 0 && sizeOf(shape.filter((extent) => extent > 0)) > MAX_EMPTY_SPAN) {
    pastLimit(`an empty tensor of shape [${shape}]`, `${MAX_EMPTY_SPAN} for its other sizes together`);
  }
}

/** Holds a node's attributes and tensors to its signature, so that kernels can rely on their count and types. */
export function checkArguments(node: Node, inputs: readonly (Datum | undefined)[], isWide: boolean): void {
  const { knownSignature: signature, opType } = node;
  if (!signature) return;
  const unknown = unknownAttributeOf(node);
  if (unknown !== undefined) {
    const message = `${opType} has no attribute ${unknown} at opset ${node.opset}, so its result is unknown`;
    throw new OnnxFnError("unknown-attribute", "undecided", message, {
      help: "update onnx-fn, or remove the attribute if it has no effect",
    });
  }
  if (inputs.length < signature.minInputs) invalid(`${opType} needs its input ${inputs.length + 1}`);
  const bound: Record<string, ElementType | undefined> = {};
  inputs.forEach((input, index) => {
    if (!input) return;
    const parameter = parameterAt(signature.inputs, index) ?? invalid(`${opType} has no input ${index + 1}`);
    if (!isTensor(input)) return;
    checkShape(input);
    if (!accepts(parameter, input.type, isWide)) {
      invalid(`${opType} at opset ${node.opset} does not take ${input.type} as ${parameter.name}`);
    }
    if (parameter.arity === "mixed") return;
    const expected = bound[parameter.typeVariable] ?? input.type;
    if (expected !== input.type) invalid(`${opType} is given both ${expected} and ${input.type}`);
    bound[parameter.typeVariable] = expected;
  });
}

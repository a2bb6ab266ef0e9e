import type { Attribute } from "../../graph/attribute.ts";
import { constantIn } from "../../graph/attribute.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { numbersOf, scalarOf, type Tensor, tensorOf, zeros } from "../../tensor/tensor.ts";
import { invalid, type Kernel, type KernelTable } from "../kernel.ts";
import { resolveAxis, splitAt } from "../loops/axes.ts";
import { elementsOf, filled, narrowed, soleElement, soleNumber } from "../loops/elements.ts";
import { requestedType } from "./cast.ts";

function constantOf(attribute: Attribute): Tensor {
  const contents = constantIn(attribute) ?? invalid(`Constant cannot hold a ${attribute.kind}`);
  return "read" in contents ? contents.read() : contents;
}

/** A float64 vector of `count` values. */
function tabulate(count: number, at: (index: number) => number): Tensor {
  const result = zeros("float64", [count]);
  for (let i = 0; i < count; i++) result.data[i] = at(i);
  return result;
}

function rangeOfIntegers({ type }: Tensor, [start, limit, delta]: readonly bigint[]): Tensor {
  const steps = (limit - start + delta + (delta > 0n ? -1n : 1n)) / delta;
  const wide = zeros("int64", [Math.max(0, Number(steps))]) as Tensor<BigInt64Array>;
  for (let i = 0, value = start; i < wide.data.length; i++, value += delta) wide.data[i] = value;
  return type === "int64" ? wide : tensorOf(type, wide.shape, wide.data);
}

/** a0 - a1·cos(2πn/N) + a2·cos(4πn/N). */
const cosineWindow =
  (a0: number, a1: number, a2: number): Kernel =>
  (call) => {
    const size = soleNumber(call.tensor(0), "size");
    const step = (2 * Math.PI) / (call.node.int("periodic") ? size : size - 1);
    const window = tabulate(size, (n) => a0 - a1 * Math.cos(step * n) + a2 * Math.cos(2 * step * n));
    return narrowed(window, requestedType(call, "output_datatype"));
  };

export const generatorKernels: KernelTable = {
  Constant: ({ node: { attributes } }) =>
    attributes.length === 1 ? constantOf(attributes[0]) : invalid("Constant needs exactly one value"),

  ConstantOfShape({ node, tensor }) {
    const value = node.get("tensor", "value")?.read() ?? scalarOf("float32", 0);
    return filled(value.type, numbersOf(tensor(0)), soleElement(value, "value"));
  },

  Range({ tensor }) {
    const bounds = ["start", "limit", "delta"].map((name, i) => soleElement(tensor(i), name));
    const [start, limit, delta] = bounds.map(Number);
    if (delta === 0) invalid("Range needs a delta other than 0");
    if (!isFloat(tensor(0).type)) return rangeOfIntegers(tensor(0), bounds.map(BigInt));
    const values = tabulate(Math.max(0, Math.ceil((limit - start) / delta)), (i) => start + i * delta);
    return narrowed(values, tensor(0).type);
  },

  EyeLike(call) {
    const { type, shape } = call.tensor(0);
    if (shape.length !== 2) invalid(`EyeLike needs a matrix, not shape [${shape}]`);
    const [eye, shift] = [zeros("float64", shape), call.node.int("k")];
    for (let row = Math.max(0, -shift); row < shape[0] && row + shift < shape[1]; row++) {
      eye.data[row * shape[1] + row + shift] = 1;
    }
    return narrowed(eye, requestedType(call, "dtype", type));
  },

  OneHot({ node, tensor }) {
    const [indices, depth, values] = [tensor(0), Math.trunc(soleNumber(tensor(1), "depth")), tensor(2)];
    if (values.data.length !== 2) invalid("OneHot needs two values: off and on");
    const axis = resolveAxis(node.int("axis"), indices.shape.length + 1);
    const result = filled(values.type, indices.shape.toSpliced(axis, 0, depth), values.data[0]);
    const [, , inner] = splitAt(result.shape, axis);
    numbersOf(indices).forEach((listed, i) => {
      const index = Math.trunc(listed);
      const hot = index < 0 && node.opset >= 11 ? index + depth : index;
      const at = (Math.floor(i / inner) * depth + hot) * inner + (i % inner);
      if (hot >= 0 && hot < depth) elementsOf(result)[at] = values.data[1];
    });
    return result;
  },

  BlackmanWindow: cosineWindow(0.42, 0.5, 0.08),
  HammingWindow: cosineWindow(25 / 46, 21 / 46, 0),
  HannWindow: cosineWindow(0.5, 0.5, 0),
};

import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import { trimmedPorts } from "../../graph/node.ts";
import { Value } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";
import { type ElementType, isFloat, isWorkingFloat } from "../../tensor/element-type.ts";
import { fromFront } from "../../tensor/indices.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { type Dims, isStatic, sameDims } from "../../tensor/value-type.ts";
import { linearly, powered, reshaped, scaled } from "./algebra.ts";
import { exactly, storedAmount } from "./amount.ts";
import { broadcastsInto, sameLayout, symbolsIn } from "./dims.ts";
import { type Expression, ofAtom, ofCall, ofNumber, scaledAtom, soleAtom } from "./expression.ts";
import { constantOf, innermost, standardName, uniformNumber } from "./operators.ts";
import { floatsOf, integersOf, isLastAxis, reducedAxes, settingsText, slicedRanges } from "./settings.ts";
import { View } from "./view.ts";

/** The view in which equal expressions compute equal values: it keeps every shape, axis and constant that matters. */
export class ExactView extends View {
  private readonly leaves: ReadonlySet<Value>;
  /** The made-up sizes that both sides know. Any other is made anew for each node, and so equals nothing. */
  private readonly symbols: ReadonlySet<string>;

  constructor(facts: Facts, leaves: ReadonlySet<Value>) {
    super(facts);
    this.leaves = leaves;
    this.symbols = new Set([...leaves].flatMap((leaf) => symbolsIn(`${facts.shape(leaf)} ${facts.dims(leaf)}`)));
  }

  same(a: Value, b: Value): boolean {
    return this.equality.expressions(this.expressionOf(a), this.expressionOf(b));
  }

  protected leafOf(value: Value): Expression | undefined {
    const tensor = constantOf(value, this.facts);
    if (tensor) return ofAtom({ kind: "leaf", value, tensor });
    const entries = this.shared(this.facts.dims(value));
    // The rank tells a scalar from a vector of one.
    const dims = entries && [this.facts.shape(value)?.length, ...entries];
    if (sameDims(dims, dims)) return ofAtom({ kind: "leaf", value, dims });
    return this.leaves.has(value) || !value.producer?.signature ? ofAtom({ kind: "leaf", value }) : undefined;
  }

  /** A constant is a plain number if its elements are all the same and its shape adds nothing to the result's. */
  protected operandOf(value: Value, node: Node): Expression {
    const tensor = constantOf(value, this.facts);
    const number = uniformNumber(tensor);
    if (!tensor || number === undefined) return this.weight(value, node);
    const absorbs = (other: Value | undefined): boolean =>
      other !== undefined &&
      uniformNumber(constantOf(other, this.facts)) === undefined &&
      broadcastsInto(tensor.shape, this.facts.shape(other));
    const isPlain = tensor.shape.length === 0 || node.inputs.some(absorbs);
    return isPlain ? ofNumber(storedAmount(number, tensor.type)) : this.expressionOf(value);
  }

  protected resultOf(value: Value, node: Node): Expression {
    return this.simplified(value, node) ?? this.generic(value, node);
  }

  /** Undefined where too little is known for anything but the node as it is written. */
  private simplified(value: Value, node: Node): Expression | undefined {
    const { facts } = this;
    const opType = standardName(node);
    const data = node.inputs[0];
    if (!data) return undefined;
    const [from, to] = [facts.shape(data), facts.shape(value)];
    switch (opType) {
      case "Identity":
        return this.expressionOf(data);
      case "Cast":
      case "CastLike":
        return this.cast(data, facts.element(value));
      case "Expand":
        return sameDims(from, to) ? this.expressionOf(data) : this.expanded(this.expressionOf(data), this.shared(to));
      case "Reshape":
      case "Flatten":
        return this.reshaped(this.expressionOf(data), from, to);
      case "Squeeze":
      case "Unsqueeze": {
        const axes = integersOf(node, "axes", facts)?.map((axis) =>
          fromFront(axis, (node.is("Squeeze") ? from : to)?.length),
        );
        return (
          this.reshaped(this.expressionOf(data), from, to) ??
          (axes && ofCall(opType, [this.expressionOf(data)], axes.join()))
        );
      }
      case "Slice": {
        const ranges = slicedRanges(node, from, facts);
        if (ranges === undefined) return undefined;
        return ranges ? ofCall(opType, [this.expressionOf(data)], ranges) : this.expressionOf(data);
      }
      case "Concat": {
        const parts = node.inputs.filter((part) => part && facts.shape(part)?.at(node.int("axis")) !== 0);
        return parts.length === 1 ? parts[0] && this.expressionOf(parts[0]) : undefined;
      }
      case "Transpose":
        return this.transposed(this.expressionOf(data), node.ints("perm") ?? (from && [...from.keys()].reverse()));
      case "MatMul":
        return linearly(this.expressionOf(data), (left) =>
          linearly(this.expressionOf(node.input(1)), (right) => ofCall(opType, [left, right])),
        );
      case "InstanceNormalization":
      case "BatchNormalization":
        return this.channelwise(node);
      case "GlobalAveragePool":
        return this.reduced(value, node, "ReduceMean");
      case "If": {
        const condition = uniformNumber(facts.constant(data));
        if (condition === undefined) return undefined;
        const branch = node.require("graph", condition ? "then_branch" : "else_branch");
        const result = branch.outputs[node.outputs.indexOf(value)];
        return result && this.expressionOf(result);
      }
      default:
        return traitsOf(opType).reducing ? this.reduced(value, node, opType) : undefined;
    }
  }

  private shared(dims: Dims | undefined): Dims | undefined {
    const isShared = (name: string): boolean => symbolsIn(name).every((symbol) => this.symbols.has(symbol));
    return dims?.map((dim) => (typeof dim === "string" && !isShared(dim) ? undefined : dim));
  }

  private reshaped(expression: Expression, from: Dims | undefined, to: Dims | undefined): Expression | undefined {
    if (sameLayout(from, to)) return expression;
    const layout = this.shared(to);
    return layout && sameLayout(layout, layout) ? reshaped(expression, from, layout) : undefined;
  }

  private expanded(expression: Expression, to: Dims | undefined): Expression | undefined {
    return sameDims(to, to)
      ? linearly(expression, (operand) => ofCall("Expand", [operand], JSON.stringify(to)))
      : undefined;
  }

  /** A weight that is broadcast has no use for leading axes of size 1. */
  private weight(value: Value, node: Node): Expression {
    const [expression, shape] = [this.expressionOf(value), this.facts.shape(value)];
    const lead = shape?.findIndex((dim) => dim !== 1) ?? 0;
    if (!shape || lead <= 0) return expression;
    const isOutranked = node.inputs.some(
      (other) => other && other !== value && (this.facts.shape(other)?.length ?? 0) >= shape.length,
    );
    if (!isOutranked || sameDims(shape, node.outputs[0] && this.facts.shape(node.outputs[0]))) return expression;
    const atom = soleAtom(expression);
    if (atom?.kind === "leaf" && atom.tensor) {
      const tensor = { ...atom.tensor, shape: atom.tensor.shape.slice(lead) };
      return ofAtom({ kind: "leaf", value: new Value(""), tensor });
    }
    const source = atom?.kind === "reshaped" ? soleAtom(atom.expression) : atom;
    return source?.kind === "leaf" ? reshaped(expression, shape, shape.slice(lead)) : expression;
  }

  private cast(data: Value, to: ElementType | undefined): Expression | undefined {
    const from = this.facts.element(data);
    if (!to) return undefined;
    if (from === to || (isWorkingFloat(from) && isWorkingFloat(to))) return this.expressionOf(data);
    // The attributes of a Cast matter for the narrowest floats alone.
    return isFloat(to) && !isWorkingFloat(to) ? undefined : ofCall("Cast", [this.expressionOf(data)], to);
  }

  private transposed(expression: Expression, perm: readonly number[] | undefined): Expression | undefined {
    if (!perm) return undefined;
    if (perm.every((axis, i) => axis === i)) return expression;
    return linearly(expression, (operand) => {
      const inner = scaledAtom(operand);
      const source = inner?.kind === "call" && inner.opType === "Transpose" ? inner.operands[0] : undefined;
      const earlier = inner?.kind === "call" ? inner.settings.split(",").map(Number) : [];
      if (!source || earlier.length !== perm.length) return ofCall("Transpose", [operand], perm.join());
      const composed = perm.map((axis) => earlier[axis]);
      return this.transposed(source, composed) as Expression;
    });
  }

  /** A mean is a multiple of a sum, and dropping the reduced axes is a change of shape. */
  private reduced(value: Value, node: Node, opType: string): Expression | undefined {
    const shape = this.facts.shape(node.input(0));
    const axes = reducedAxes(node, this.facts);
    const data = this.expressionOf(node.input(0));
    const isPlain = ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"].includes(opType);
    if (!axes || axes.length === 0) return axes && isPlain ? data : undefined;
    const sizes = shape && axes.map((axis) => shape[axis]);
    const sum = (expression: Expression): Expression =>
      linearly(expression, (operand) => ofCall("ReduceSum", [operand], axes.join()));
    let kept: Expression;
    if (opType === "ReduceSum") kept = sum(data);
    else if (opType === "ReduceSumSquare") kept = sum(powered(data, 2));
    else if (
      opType === "ReduceMean" &&
      isStatic(sizes) &&
      sizeOf(sizes) > 0 &&
      isWorkingFloat(this.facts.element(value))
    )
      kept = scaled(sum(data), exactly(1 / sizeOf(sizes)));
    else kept = ofCall(opType, [data], axes.join());
    if (node.int("keepdims", 1)) return kept;
    const to = shape?.filter((_, axis) => !axes.includes(axis));
    const from = shape?.map((dim, axis) => (axes.includes(axis) ? 1 : dim));
    return this.reshaped(kept, from, to) ?? ofCall("Squeeze", [kept], axes.join());
  }

  /** These fix the shape of their parameters, so a filled vector is just its number. */
  private channelwise(node: Node): Expression | undefined {
    if (node.outputs.length > 1 || node.int("training_mode", 0) || !node.int("spatial", 1)) return undefined;
    const operands = node.inputs.map((input) => {
      const tensor = input && (this.facts.constant(input) ?? this.facts.constant(innermost(input)));
      const number = uniformNumber(tensor);
      if (number === 0 || number === 1) return ofNumber(exactly(number));
      return input && this.expressionOf(input);
    });
    return ofCall(node.id, [...operands, ...floatsOf(node)]);
  }

  private generic(value: Value, node: Node): Expression {
    const { id, outputs, opset } = node;
    // Before opset 13 the Softmax family is another function on all but the last axis.
    const isFlattening =
      opset < 13 && traitsOf(node).flattensBefore13 && !isLastAxis(node.int("axis"), node.input(0), this.facts);
    const inputs = node.is("CastLike") ? node.inputs.slice(0, 1) : node.inputs;
    const given = trimmedPorts(inputs);
    const output = outputs.length > 1 ? ` #${outputs.indexOf(value)}/${outputs.length}` : "";
    return ofAtom({
      kind: "call",
      opType: isFlattening ? `${id}-1` : id,
      operands: [...given.map((input) => input && this.expressionOf(input)), ...floatsOf(node)],
      settings: settingsText(node, this.facts) + output,
      subgraphs: node.attributes
        .toSorted((a, b) => (a.name < b.name ? -1 : 1))
        .flatMap((attribute) => (attribute.kind === "graph" ? [attribute.value] : []))
        .map((graph) => ({ inputs: graph.inputs, outputs: graph.outputs.map((result) => this.expressionOf(result)) })),
    });
  }
}

import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { linearly, powered } from "../view/algebra.ts";
import { storedAmount } from "../view/amount.ts";
import { type Expression, ofAtom, ofCall, ofNumber } from "../view/expression.ts";
import { constantOf, isPassThrough, uniformNumber } from "../view/operators.ts";
import { floatsOf } from "../view/settings.ts";
import { View } from "../view/view.ts";
import { dataInputsOf, isArithmetic, kindOf } from "./anchors.ts";

const MOST_VISITS = 128;

/** The inputs of a normalisation that say what it normalises. */
const TELLING_INPUTS: Readonly<Record<string, readonly number[] | undefined>> = {
  BatchNormalization: [0, 3],
  InstanceNormalization: [0],
};

export interface Scope {
  /** The kinds of anchors to look behind; all, if absent. */
  readonly kinds?: ReadonlySet<string>;
  /** A constant of several equal elements may be a weight, and is then no plain number. */
  readonly hasWeights: boolean;
}

/** A view of what is computed from one input, blind to types, shapes and axes. All other values are leaves. */
export class LooseView extends View {
  readonly input: Value;
  /** The nodes that were looked into. */
  readonly nodes: Node[] = [];
  private readonly scope: Scope;
  private readonly dependence = new Map<Value, boolean>();

  constructor(facts: Facts, input: Value, scope: Scope) {
    super(facts);
    this.input = input;
    this.scope = scope;
  }

  protected leafOf(value: Value): Expression | undefined {
    if (value !== this.input && this.dependsOnInput(value)) {
      this.nodes.push(value.producer as Node);
      return undefined;
    }
    // A default that a caller may override is read too, so that the miss can be explained.
    const stored = value.initializer;
    const tensor = constantOf(value, this.facts) ?? (stored && sizeOf(stored.shape) === 1 ? stored.read() : undefined);
    const number = this.scope.hasWeights && tensor?.data.length !== 1 ? undefined : uniformNumber(tensor);
    if (value === this.input || !tensor || number === undefined) return ofAtom({ kind: "leaf", value });
    return ofNumber(storedAmount(number, tensor.type), value);
  }

  protected operandOf(value: Value): Expression {
    return this.expressionOf(value);
  }

  protected resultOf(_: Value, node: Node): Expression {
    const data = this.expressionOf(node.input(0));
    if (isPassThrough(node)) return data;
    if (kindOf(node) === "ReduceSum") {
      const summands = node.is("ReduceSumSquare") ? powered(data, 2) : data;
      return linearly(summands, (operand) => ofCall("ReduceSum", [operand]));
    }
    const inputs = TELLING_INPUTS[node.id]?.map((i) => node.inputs[i]) ?? dataInputsOf(node);
    return ofCall(node.id, [...inputs.map((input) => input && this.expressionOf(input)), ...floatsOf(node)]);
  }

  private dependsOnInput(value: Value): boolean {
    if (value === this.input) return true;
    const { producer } = value;
    if (!producer) return false;
    const known = this.dependence.get(value);
    if (known !== undefined || this.dependence.size >= MOST_VISITS) return known ?? false;
    this.dependence.set(value, false);
    const kind = kindOf(producer);
    if (!isArithmetic(kind) && this.scope.kinds?.has(kind) === false) return false;
    const depends = dataInputsOf(producer).some((input) => input && this.dependsOnInput(input));
    this.dependence.set(value, depends);
    return depends;
  }
}

import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { isInteger } from "../../tensor/element-type.ts";
import { added, extreme, multiplied, powered, scaled } from "./algebra.ts";
import { exactly, storedAmount, ZERO } from "./amount.ts";
import { Equality } from "./compare.ts";
import { type Expression, isNumber, ofCall, ofNumber, soleProduct } from "./expression.ts";
import { standardName } from "./operators.ts";

const MINUS_ONE = exactly(-1);

/** Each comparison that has a mirror image, and that image. */
export const MIRRORED: Readonly<Record<string, string | undefined>> = {
  Greater: "Less",
  GreaterOrEqual: "LessOrEqual",
};

/**
 * A read-only view of values as expressions, for the nodes of a model and of a body alike. This class sees through the
 * algebra of elementwise operators. Subclasses say where the view ends and how closely it looks at the rest.
 */
export abstract class View {
  readonly facts: Facts;
  readonly equality = new Equality();
  private readonly expressions = new Map<Value, Expression>();

  constructor(facts: Facts) {
    this.facts = facts;
  }

  expressionOf(value: Value): Expression {
    let expression = this.expressions.get(value);
    if (!expression) {
      expression = this.leafOf(value) ?? this.computed(value, value.producer as Node);
      this.expressions.set(value, expression);
    }
    return expression;
  }

  /** Undefined for a value whose producer is to be looked into. */
  protected abstract leafOf(value: Value): Expression | undefined;

  /** An input of an elementwise node, where a constant may stand as a plain number. */
  protected abstract operandOf(value: Value, node: Node): Expression;

  /** An output of a node that is not elementwise algebra. */
  protected abstract resultOf(value: Value, node: Node): Expression;

  private computed(value: Value, node: Node): Expression {
    return this.elementwise(value, node) ?? this.resultOf(value, node);
  }

  private elementwise(value: Value, node: Node): Expression | undefined {
    const opType = standardName(node);
    const operand = (index: number): Expression => this.operandOf(node.input(index), node);
    const operands = (): Expression[] => node.inputs.map((_, index) => operand(index));
    const roundsDown = (): boolean => isInteger(this.facts.element(value) ?? "float32");
    if (node.inputs.length === 0) return undefined;
    // Before opset 7, an axis makes broadcasting start elsewhere.
    if (node.opset < 7 && node.attribute("axis")) return undefined;
    switch (opType) {
      case "Add":
      case "Sum":
        return operands().reduce((a, b) => added(a, b, this.equality));
      case "Sub":
        return added(operand(0), scaled(operand(1), MINUS_ONE), this.equality);
      case "Neg":
        return scaled(operand(0), MINUS_ONE);
      case "Mul":
        return multiplied(operand(0), operand(1), this.equality);
      case "Div":
        if (roundsDown()) return ofCall(opType, operands());
        return multiplied(operand(0), powered(operand(1), -1), this.equality);
      case "Reciprocal":
        return powered(operand(0), -1);
      case "Sqrt":
        return powered(operand(0), 0.5);
      case "Pow":
        return powerOf(operand(0), operand(1), roundsDown());
      case "Min":
      case "Max":
        return operands().reduce((a, b) => extreme(opType, a, b));
      case "Relu":
        return extreme("Max", operand(0), ofNumber(ZERO));
      case "Clip":
        return this.clipped(operand(0), node);
      case "Erf": {
        // An odd function, which frameworks use to write erfc(-x) for 1 + erf(x).
        const sign = exactly(Math.sign(soleProduct(operand(0))?.coefficient.value ?? 1));
        return scaled(ofCall(opType, [scaled(operand(0), sign)]), sign);
      }
      case "Where":
      case "Equal":
      case "Less":
      case "LessOrEqual":
        return ofCall(opType, operands());
      default:
        return MIRRORED[opType] ? ofCall(MIRRORED[opType], operands().reverse()) : undefined;
    }
  }

  private clipped(data: Expression, node: Node): Expression {
    const [low, high] = ["min", "max"].map((name, i) => {
      const [input, attribute] = [node.inputs[i + 1], node.attribute(name)];
      return input ? this.operandOf(input, node) : attribute && ofNumber(storedAmount(node.float(name), "float32"));
    });
    const raised = low ? extreme("Max", data, low) : data;
    return high ? extreme("Min", raised, high) : raised;
  }
}

function powerOf(base: Expression, exponent: Expression, roundsDown: boolean): Expression {
  const power = isNumber(exponent) ? exponent.constant.value : 0;
  const isProduct = Number.isInteger(power) && power > 0;
  const isQuotientOrRoot = !roundsDown && ((Number.isInteger(power) && power < 0) || Math.abs(power) === 0.5);
  return isProduct || isQuotientOrRoot ? powered(base, power) : ofCall("Pow", [base, exponent]);
}

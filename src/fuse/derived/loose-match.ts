import type { Settings } from "../../graph/builder.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import type { Amount } from "../view/amount.ts";
import { Alignment } from "../view/compare.ts";
import { type Expression, isNumber, type Leaf, scaledAtom } from "../view/expression.ts";
import { innermost } from "../view/operators.ts";

const isClose = (a: number, b: number): boolean => Math.abs(a - b) <= 1e-3 * Math.abs(b);

/** Lays a pattern's expression over the model's, whatever their numbers, and notes what stands opposite what. */
export class LooseMatch extends Alignment {
  private readonly example: Node;
  private readonly input: Value;
  private readonly numbers: [pattern: number, model: number][] = [];
  private readonly bindings: [index: number, value: Value][] = [];

  constructor(example: Node, input: Value) {
    super();
    this.example = example;
    this.input = input;
  }

  override expressions(pattern: Expression, model: Expression): boolean {
    // An input of the operator may be a plain number in the model.
    const atom = isNumber(model) ? scaledAtom(pattern) : undefined;
    if (atom?.kind === "leaf" && model.source) return this.leaves(atom, { kind: "leaf", value: model.source });
    return super.expressions(pattern, model);
  }

  /** The model's value for each input of the example. */
  inputs(): Ports {
    return this.example.inputs.map((_, i) => this.bindings.find(([index]) => index === i)?.[1]);
  }

  /** A float attribute shows as itself, negated, inverted, or multiplied by another one. */
  floats(): Settings {
    const sentinels = this.example.attributes.flatMap(({ name, kind, value }) =>
      kind === "float" ? [{ name, value }] : [],
    );
    const opposite = (number: number): number | undefined =>
      this.numbers.find(([pattern]) => isClose(pattern, number))?.[1];
    const read = (sentinel: number): number | undefined => {
      const [same, negated, inverted] = [sentinel, -sentinel, 1 / sentinel].map(opposite);
      return same ?? (negated === undefined ? inverted && 1 / inverted : -negated);
    };
    const readProduct = (sentinel: number): number | undefined => {
      const other = sentinels.find(({ value }) => value !== sentinel)?.value;
      const [product, factor] = other ? [read(sentinel * other), read(other)] : [];
      return product === undefined || !factor ? undefined : product / factor;
    };
    return Object.fromEntries(sentinels.map(({ name, value }) => [name, read(value) ?? readProduct(value)]));
  }

  protected amounts(pattern: Amount, model: Amount): boolean {
    this.numbers.push([pattern.value, model.value]);
    return true;
  }

  protected leaves(pattern: Leaf, model: Leaf): boolean {
    const index = this.example.inputs.indexOf(innermost(pattern.value));
    if ((index === 0) !== (model.value === this.input)) return false;
    this.bindings.push([index, model.value]);
    return true;
  }

  protected override attempt(pairs: () => boolean): boolean {
    const [numberCount, bindingCount] = [this.numbers.length, this.bindings.length];
    if (pairs()) return true;
    this.numbers.length = numberCount;
    this.bindings.length = bindingCount;
    return false;
  }
}

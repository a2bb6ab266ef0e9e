import type { Value } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";
import { isFloat } from "../../tensor/element-type.ts";
import { sameShape, type Tensor, tensorKey } from "../../tensor/tensor.ts";
import { sameDims } from "../../tensor/value-type.ts";
import { type Amount, sameAmount, storedAmount } from "./amount.ts";
import { sameLayout } from "./dims.ts";
import type { Atom, Call, Expression, Factor, Leaf, Product, Subgraph } from "./expression.ts";

function sameWithinRounding(a: Tensor, b: Tensor): boolean {
  if (a === b) return true;
  if (!isFloat(a.type) || !isFloat(b.type)) return tensorKey(a) === tensorKey(b);
  const amountAt = ({ data, type }: Tensor, i: number): Amount => storedAmount(Number(data[i]), type);
  if (!sameShape(a.shape, b.shape)) return false;
  for (let i = 0; i < a.data.length; i++) if (!sameAmount(amountAt(a, i), amountAt(b, i))) return false;
  return true;
}

/** Walks two expressions side by side and pairs up what may stand in any order. Subclasses say when the ends agree. */
export abstract class Alignment {
  expressions(a: Expression, b: Expression): boolean {
    return (
      this.amounts(a.constant, b.constant) &&
      this.inAnyOrder(a.products, b.products, (left, right) => this.products(left, right))
    );
  }

  factors(a: readonly Factor[], b: readonly Factor[]): boolean {
    return this.inAnyOrder(a, b, (left, right) => left.power === right.power && this.atoms(left.atom, right.atom));
  }

  atoms(a: Atom, b: Atom): boolean {
    if (a.kind === "leaf") return b.kind === "leaf" && this.leaves(a, b);
    if (a.kind === "group") return b.kind === "group" && this.expressions(a.expression, b.expression);
    if (a.kind === "reshaped")
      return b.kind === "reshaped" && sameLayout(a.to, b.to) && this.expressions(a.expression, b.expression);
    return b.kind === "call" && a.opType === b.opType && this.calls(a, b);
  }

  protected abstract amounts(a: Amount, b: Amount): boolean;

  protected abstract leaves(a: Leaf, b: Leaf): boolean;

  /** Runs one try at a pairing. What it records must be taken back if it fails. */
  protected attempt(pairs: () => boolean): boolean {
    return pairs();
  }

  protected calls(a: Call, b: Call): boolean {
    const operands = (left: Expression | undefined, right: Expression | undefined): boolean =>
      left && right ? this.expressions(left, right) : left === right;
    if (traitsOf(a.opType).commutative) return this.inAnyOrder(a.operands, b.operands, operands);
    return a.operands.length === b.operands.length && a.operands.every((left, i) => operands(left, b.operands[i]));
  }

  private products(a: Product, b: Product): boolean {
    return this.amounts(a.coefficient, b.coefficient) && this.factors(a.factors, b.factors);
  }

  /** Greedy, which is enough where agreement is transitive, and keeps long sums quadratic. */
  private inAnyOrder<Item>(a: readonly Item[], b: readonly Item[], agree: (a: Item, b: Item) => boolean): boolean {
    if (a.length !== b.length) return false;
    if (a.length <= 1) return a.length === 0 || agree(a[0], b[0]);
    const unpaired = [...b];
    for (const left of a) {
      const index = unpaired.findIndex((right) => this.attempt(() => agree(left, right)));
      if (index < 0) return false;
      unpaired.splice(index, 1);
    }
    return true;
  }
}

/** Whether two expressions compute the same, with constants compared at the precision of their types. */
export class Equality extends Alignment {
  // Expressions share their parts, so without this a comparison could take exponential time.
  private readonly known = new Map<Atom, Map<Atom, boolean>>();
  /** The inputs of subgraphs that stand for each other. */
  private readonly twins = new Map<Value, Value>();

  override expressions(a: Expression, b: Expression): boolean {
    return a === b || super.expressions(a, b);
  }

  override atoms(a: Atom, b: Atom): boolean {
    if (a === b) return true;
    if (a.kind === "leaf" || a.kind !== b.kind) return super.atoms(a, b);
    const answers = this.known.get(a) ?? new Map<Atom, boolean>();
    const answer = answers.get(b) ?? super.atoms(a, b);
    this.known.set(a, answers.set(b, answer));
    return answer;
  }

  protected amounts(a: Amount, b: Amount): boolean {
    return sameAmount(a, b);
  }

  protected leaves(a: Leaf, b: Leaf): boolean {
    if (a.value === b.value || this.twins.get(a.value) === b.value) return true;
    return a.tensor && b.tensor ? sameWithinRounding(a.tensor, b.tensor) : sameDims(a.dims, b.dims);
  }

  protected override calls(a: Call, b: Call): boolean {
    const others = b.subgraphs ?? [];
    return (
      a.settings === b.settings &&
      super.calls(a, b) &&
      (a.subgraphs ?? []).every((subgraph, i) => others[i] !== undefined && this.subgraphs(subgraph, others[i]))
    );
  }

  private subgraphs(a: Subgraph, b: Subgraph): boolean {
    if (a.inputs.length !== b.inputs.length || a.outputs.length !== b.outputs.length) return false;
    for (const [i, input] of a.inputs.entries()) this.twins.set(input, b.inputs[i]);
    return a.outputs.every((output, i) => this.expressions(output, b.outputs[i]));
  }
}

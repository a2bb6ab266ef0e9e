import { operatorNamed, unknownName } from "../legalize/names.ts";
import { ANY_OPERATOR, type Lowering } from "../lowerings/lowering.ts";
import { Registry } from "../lowerings/registry.ts";

/** One way to write an operator in others. */
export interface OperatorLowering {
  /** Completes "write Min ...". */
  readonly name: string;
  /** Which nodes it is for; all of them if absent. */
  readonly condition?: string;
}

export interface OperatorLowerings {
  /** With its domain, unless that is the default one. `*` has the ways that fit every operator. */
  readonly operator: string;
  readonly lowerings: readonly OperatorLowering[];
}

const describe = ({ name, when }: Lowering): OperatorLowering => ({ name, condition: when?.text });

/** The ways to write one operator, whose name may be in any letter case; without a name, those of every operator. */
export function operatorLowerings(name?: string): OperatorLowerings[] {
  const registry = new Registry();
  const known = registry.operators();
  const named = name === undefined ? undefined : operatorNamed(name, known);
  if (name !== undefined && !named) throw unknownName(name, known, "operator that has a lowering");
  return (named ? [named] : [...known, ANY_OPERATOR]).map((operator) => ({
    operator,
    lowerings: [...registry.bodiesOf(operator), ...registry.decompositionsOf(operator)].map(describe),
  }));
}

import { unlessRefused } from "../diagnostics/error.ts";
import type { Fragment, Settings } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node, Ports } from "../graph/node.ts";
import { asPorts } from "../graph/node.ts";
import { Primitives } from "../graph/primitives.ts";
import type { Value } from "../graph/value.ts";
import { definitionOf } from "../lowerings/functions/index.ts";
import { spellingsOf } from "../lowerings/functions/spellings/index.ts";
import type { Body } from "../lowerings/lowering.ts";
import { traitsOf } from "../operators/traits.ts";

/** Every way to spell an operator, the documented one first. */
export function formsOf(opType: string): Body[] {
  const definition = definitionOf(opType);
  const bodies = [definition?.documented, definition?.corrected?.body, ...spellingsOf(opType)];
  return bodies.filter((body) => body !== undefined);
}

type Choice = readonly [opType: string, form: Body];

/** Notes the nested function operators that a body calls, and spells one of them out. */
class Speller extends Primitives {
  readonly nested = new Set<string>();
  choice: Choice | undefined = undefined;

  override call(opType: string, inputs: Ports, settings?: Settings): Value {
    const result = super.call(opType, inputs, settings);
    const { choice } = this;
    if (traitsOf(opType).nested) this.nested.add(opType);
    if (choice?.[0] !== opType) return result;
    // A form of Softplus may hold Softplus.
    this.choice = undefined;
    const [spelled] = asPorts(choice[1](this, result.producer as Node));
    this.choice = choice;
    return spelled as Value;
  }
}

export interface Spelled {
  readonly form: Body;
  readonly fragment: Fragment;
}

/** What `build` makes of each form, first as it is and then with each form of an operator inside it. */
export function* spellOut(
  forms: readonly Body[],
  opset: number,
  facts: Facts,
  build: (op: Primitives, form: Body) => Ports,
): Generator<Spelled> {
  const further: [Body, Choice | undefined][] = forms.map((form) => [form, undefined]);
  for (const [form, choice] of further) {
    const op = new Speller(opset, facts);
    op.choice = choice;
    const outputs = unlessRefused(() => build(op, form));
    if (!outputs) continue;
    yield { form, fragment: op.finish(outputs) };
    if (choice) continue;
    for (const opType of op.nested) for (const inner of formsOf(opType)) further.push([form, [opType, inner]]);
  }
}

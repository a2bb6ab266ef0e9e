import type { Fragment } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import { asPorts } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { bitsOf, type ElementType, isWorkingFloat } from "../tensor/element-type.ts";
import { formsOf, type Spelled, spellOut } from "./forms.ts";
import type { Candidate } from "./native.ts";
import type { Region } from "./region.ts";
import type { ExactView } from "./view/exact-view.ts";

/** The candidate's node in each of its forms, on the model's own inputs. `outputCount` asks for further outputs. */
export function spelledForms(candidate: Candidate, facts: Facts, outputCount?: number): Iterable<Spelled> {
  const forms = [...formsOf(candidate.node.id), ...(candidate.proposal.forms ?? [])];
  return spellOut(forms, candidate.opset, facts, (op, form) =>
    candidate.finished(op, asPorts(form(op, candidate.addTo(op, outputCount)))),
  );
}

export function computesSame({ outputs }: Fragment, region: Region, view: ExactView): boolean {
  return region.outputs.every((old, i) => {
    const result = outputs[i];
    return !old || (result !== undefined && view.same(result, old));
  });
}

/** A float type that the model rounds to on purpose, while the form stays wider. The exact view does not see it. */
export function narrowerType({ nodes }: Fragment, region: Region, facts: Facts): ElementType | undefined {
  const floatsOf = (values: readonly (Value | undefined)[]): ElementType[] =>
    values.map((value) => value && facts.element(value)).filter(isWorkingFloat);
  const casts = region.nodes.filter((node) => node.is("Cast") || node.is("CastLike"));
  if (casts.length === 0) return undefined;
  const isData = (value: Value | undefined): boolean => value !== undefined && !facts.constant(value);
  const used = floatsOf(nodes.flatMap(({ inputs, outputs }) => [...inputs, ...outputs]).filter(isData));
  return floatsOf(casts.map(({ outputs }) => outputs[0]).filter(isData)).find(
    (type) => !used.some((other) => other === type || bitsOf(other) < bitsOf(type)),
  );
}

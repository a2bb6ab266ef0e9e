import { expect, test } from "vitest";
import { plansIn } from "../../src/legalize/plan.ts";
import { modelOf, plansFor, registry } from "./harness.ts";
import { tables } from "./tables.ts";

// A remedy answers one limit of a runtime or an opset, so it is tested with that limit, as in forms.test.ts.
test("every lowering is exercised by a case", () => {
  const cases = tables.flatMap(([, entries]) => entries);
  const plans = cases.flatMap(([graph, options]) => plansFor(modelOf(graph, options)));
  const used = new Set(plans.flatMap(({ plan }) => plansIn(plan)).map(({ lowering }) => lowering));
  const all = new Set(registry.operators().flatMap((operator) => registry.decompositionsOf(operator)));
  const unused = [...all].filter((lowering) => !lowering.remedies && !used.has(lowering));
  expect(unused.map(({ operators, name }) => `${operators.join(", ")} ${name}`)).toEqual([]);
}, 60_000);

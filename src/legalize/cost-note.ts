import type { Finding } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { traitsOf } from "../operators/traits.ts";
import { elementsIn, isPlan, type Plan, plansIn } from "./plan.ts";

const MANY_NODES = 100;
/** How many times its own inputs and outputs a node's replacement writes before that is worth a note. */
const MUCH_DATA = 10;
/** Fewer elements than this take about a millisecond to write, or a few megabytes to store. */
const MANY_ELEMENTS = 2 ** 20;

const written = (nodes: readonly Node[], facts: Facts): number =>
  elementsIn(
    nodes.flatMap(({ outputs }) => outputs),
    facts,
  );

/** Tells when a plan makes the graph much longer, the model much slower or the file much larger. */
export function costNote(plan: Plan, facts: Facts): Finding | undefined {
  const { node } = plan;
  const legal = plansIn(plan).flatMap(({ fragment, parts }) =>
    fragment.nodes.filter((_, i) => parts[i] && !isPlan(parts[i])),
  );
  const [constants, work] = [true, false].map((wanted) => legal.filter((inner) => inner.is("Constant") === wanted));
  // A runtime gives data another shape without copying it.
  const copying = work.filter((inner) => !traitsOf(inner).reshaping);
  const [elements, stored] = [written(copying, facts), written(constants, facts)];
  const own = Math.max(1, elementsIn([...node.inputs, ...node.outputs], facts));
  const isSlow = elements >= MANY_ELEMENTS && elements >= MUCH_DATA * own;
  // Weights that are only stored in another form take the place of the node's own.
  const weights = node.inputs.filter((input) => input && facts.stored(input));
  const isLarge = stored >= MANY_ELEMENTS + 2 * elementsIn(weights, facts);
  if (work.length < MANY_NODES && !isSlow && !isLarge) return undefined;
  const costs = [
    ...(isSlow ? [`write ${Math.round(elements / own)} times its data`] : []),
    ...(isLarge ? [`store ${(stored / 1e6).toFixed(1)} million numbers`] : []),
  ];
  const count = work.length === 1 ? "1 node" : `${work.length} nodes`;
  const message = `${node.opType} became ${count}${costs.length > 0 ? `, to ${costs.join(" and ")}` : ""}`;
  return { code: "costly-lowering", severity: "note", message, help: "time the model before you ship it" };
}

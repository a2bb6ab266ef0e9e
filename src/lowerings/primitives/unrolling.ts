import { refuse } from "../../diagnostics/error.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { traitsOf } from "../../operators/traits.ts";
import { constantNumbers, fixedSize } from "../shapes.ts";

// How large a layer or a loop becomes when it is written step by step. This is known before any node is made.

export const MOST_STEPS = 1024;
const MOST_UNROLLED_NODES = 20_000;

/** About the nodes of one step of an LSTM, in one direction. */
const NODES_PER_CELL = 20;

export const UNROLLING_HELP = "run it in shorter pieces, or choose another runtime";

/** The count of a Loop that no condition can end early. */
function tripCount(loop: Node, facts: Facts): number | undefined {
  const { inputs, outputs } = loop.require("graph", "body");
  const isTrue = (flag: Value | undefined): boolean => Boolean(constantNumbers(facts, flag)?.[0]);
  const next = outputs[0]?.producer?.is("Identity") ? outputs[0].producer.inputs[0] : outputs[0];
  const goesOn = (!loop.inputs[1] || isTrue(loop.inputs[1])) && (next === inputs[1] || isTrue(next));
  return goesOn ? constantNumbers(facts, loop.inputs[0])?.[0] : undefined;
}

function scanLength(scan: Node, facts: Facts): number | undefined {
  return scan.inputs
    .slice(-scan.int("num_scan_inputs"))
    .map((input, i) => input && fixedSize(facts, input, scan.ints("scan_input_axes")?.[i] ?? 0))
    .find((length) => length !== undefined);
}

/** The steps of a recurrent layer, a Scan or a Loop, if they are the same in every run. */
export function fixedSteps(node: Node, facts: Facts): number | undefined {
  if (traitsOf(node).recurrent) return fixedSize(facts, node.input(0), node.int("layout", 0) === 0 ? 0 : 1);
  if (node.is("Scan")) return node.opset < 9 ? undefined : scanLength(node, facts);
  return node.is("Loop") ? tripCount(node, facts) : undefined;
}

type IsUnrolled = (node: Node) => boolean;

function nodesPerStep(node: Node, facts: Facts, isUnrolled: IsUnrolled): number {
  if (traitsOf(node).recurrent) return NODES_PER_CELL * (node.string("direction") === "bidirectional" ? 2 : 1);
  const inner = node.subgraphs.flatMap((graph) => graph.nodes());
  return inner.reduce((sum, part) => sum + unrolledSize(part, facts, isUnrolled), 0);
}

/** The nodes that stand for this one after unrolling. One with too many steps is not unrolled. */
export function unrolledSize(node: Node, facts: Facts, isUnrolled: IsUnrolled): number {
  const steps = (isUnrolled(node) ? fixedSteps(node, facts) : undefined) ?? Infinity;
  if (steps <= MOST_STEPS) return Math.max(0, steps) * nodesPerStep(node, facts, isUnrolled);
  return node.hasSubgraphs ? 1 + nodesPerStep(node, facts, isUnrolled) : 1;
}

/** The size of a body, in which the loops of its holder's own kind are unrolled too. */
export const bodySize = (node: Node, facts: Facts): number => nodesPerStep(node, facts, ({ id }) => id === node.id);

export function requireFewSteps(node: Node, steps: number, stepSize = 0): void {
  if (steps <= MOST_STEPS && steps * stepSize <= MOST_UNROLLED_NODES) return;
  const limit = steps > MOST_STEPS ? `${MOST_STEPS} steps` : `${MOST_UNROLLED_NODES} nodes in all steps`;
  refuse("unroll-limit", `this ${node.opType} has more than ${limit}`, UNROLLING_HELP);
}

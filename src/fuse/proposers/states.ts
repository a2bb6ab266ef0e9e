import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import type { Finder, Proposal } from "../proposal.ts";
import { producerOf, uniformNumber } from "../view/operators.ts";
import { firstOf, nodesBehind, withAndWithoutCasts } from "./walk.ts";

// The operators that hand a state from one call to the next.

/** A state that is made of zeros is left out. */
function pastStates(state: Value, facts: Facts): (Value | undefined)[] {
  const isFilled = producerOf(state, "ConstantOfShape") !== undefined || uniformNumber(facts.constant(state)) === 0;
  return [...(isFilled ? [undefined] : []), ...withAndWithoutCasts([state]).flat()];
}

/** The value before a Slice or a Pad, with which a corrected body provides for an empty sequence. */
const before = (operator: string, value: Value | undefined): Value | undefined =>
  producerOf(value, operator)?.inputs[0] ?? value;

const convOf = (value: Value | undefined): Node | undefined => producerOf(before("Slice", value), "Conv");

export const causalConvWithState: Finder = {
  opType: "CausalConvWithState",
  signs: ["Conv"],
  proposer: (facts) => ({
    roots: ["Conv", "Slice", "Mul", "Swish"],
    propose(output, core) {
      const isActivated = !core.is("Conv") && !core.is("Slice");
      const anchor = convOf(isActivated ? core.inputs.find(convOf) : output);
      const padded = anchor?.input(0).producer;
      if (!anchor || !padded?.is("Concat") || padded.inputs.length !== 2) return [];
      if (facts.shape(anchor.input(1))?.length !== 3 || facts.shape(anchor.input(1))?.[1] !== 1) return [];
      const settings = { activation: isActivated ? "silu" : undefined };
      return pastStates(padded.input(0), facts).map((past) => ({
        outputs: [output],
        anchor,
        operands: () => ({ inputs: [padded.input(1), anchor.input(1), anchor.inputs[2], past], settings }),
      }));
    },
  }),
};

function linearAttentionAt(output: Value, scan: Node, facts: Facts): Proposal[] {
  const steps = scan.require("graph", "body").nodes();
  // Each sequence is split into heads and then made to start with its time axis.
  const split = scan.inputs.slice(1).map((sequence) => producerOf(before("Pad", sequence), "Transpose")?.input(0));
  const [query, key, value, ...gates] = split.map((heads) => heads?.producer?.inputs[0]);
  const [queryHeads, heads] = split.map((part) => part && facts.shape(part)?.[2]);
  if (!query || !key || !value || typeof queryHeads !== "number" || typeof heads !== "number") return [];
  const isGated = firstOf(steps, "Exp") !== undefined;
  const isDelta = gates.length > Number(isGated);
  const rule = isGated ? (isDelta ? "gated_delta" : "gated") : isDelta ? "delta" : "linear";
  const factors = steps.findLast((step) => step.is("Mul"))?.inputs ?? [];
  const scales = factors.flatMap((factor) => uniformNumber(factor && facts.constant(factor)) ?? []);
  return pastStates(scan.input(0), facts).flatMap((past) =>
    [undefined, ...scales].map((scale) => ({
      outputs: [output],
      anchor: scan,
      operands: () => ({
        inputs: [query, key, value, past, isGated ? gates[0] : undefined, isDelta ? gates.at(-1) : undefined],
        settings: { q_num_heads: queryHeads, kv_num_heads: heads, update_rule: rule, scale },
      }),
    })),
  );
}

export const linearAttention: Finder = {
  opType: "LinearAttention",
  signs: ["Scan"],
  proposer: (facts) => ({
    roots: ["Transpose"],
    propose(output) {
      const scan = firstOf(nodesBehind(output, ["Transpose", "Slice"]), "Scan");
      return scan ? linearAttentionAt(output, scan, facts) : [];
    },
  }),
};

import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { holds } from "../../lowerings/casts.ts";
import { traitsOf } from "../../operators/traits.ts";
import { isWorkingFloat } from "../../tensor/element-type.ts";
import { storedOf } from "../folder.ts";
import { type Match, type Rule, rule } from "../rule.ts";

// Nodes whose result is one of their inputs.

/** Whether the value is stored, and holds this number throughout. */
export function isAll(op: Match, value: Value | undefined, number: number): boolean {
  const data = value && storedOf(value) && op.facts.constant(value)?.data;
  if (!data) return false;
  for (const element of data) if (typeof element === "string" || Number(element) !== number) return false;
  return true;
}

const ifSameShape = (op: Match, node: Node, index = 0): Value | undefined =>
  op.haveSameShape(node.input(index), node.outputs[0]) ? node.input(index) : undefined;

/** A scalar leaves any shape as it is, even an unknown one. */
const ifNotBroadcast = (op: Match, node: Node, index: number): Value | undefined =>
  op.facts.shape(node.input(1 - index))?.length === 0 ? node.input(index) : ifSameShape(op, node, index);

const withNeutral =
  (neutral: number): Rule["apply"] =>
  (op, node) => {
    if (isAll(op, node.inputs[1], neutral)) return ifNotBroadcast(op, node, 0);
    return traitsOf(node).commutative && isAll(op, node.inputs[0], neutral) ? ifNotBroadcast(op, node, 1) : undefined;
  };

function dropout(op: Match, node: Node): Value | undefined {
  const isTraining = node.inputs[2] ? !isAll(op, node.inputs[2], 0) : node.get("int", "is_test") === 0;
  return isTraining || node.outputs[1]?.useCount ? undefined : node.input(0);
}

function cast(op: Match, node: Node): Value | undefined {
  const [from, to] = [node.inputs[0], node.outputs[0]].map((value) => value && op.facts.element(value));
  // A cast to a float8 type may saturate an infinity.
  return from && from === to && !from.startsWith("float8") ? node.input(0) : undefined;
}

/** The first cast must lose nothing. An integer stays one, since a float that is out of range casts to anything. */
function mergedCasts(op: Match, node: Node): Value | undefined {
  const source = op.producer(node.inputs[0], "Cast")?.input(0);
  const [from, through, to] = [source, node.inputs[0], node.outputs[0]].map(
    (value) => value && op.facts.element(value),
  );
  if (!source || !from || !through || !to || !holds(through, from)) return undefined;
  const isOrdinary = [from, to].every((type) => isWorkingFloat(type) || /^(bool|u?int(8|16|32|64))$/.test(type));
  const keepsKind = isWorkingFloat(from) === isWorkingFloat(through) || from === "bool" || from === to;
  return isOrdinary && keepsKind ? op.cast(source, to) : undefined;
}

function where(op: Match, node: Node): Value | undefined {
  if (isAll(op, node.inputs[0], 1)) return ifSameShape(op, node, 1);
  return isAll(op, node.inputs[0], 0) ? ifSameShape(op, node, 2) : undefined;
}

export const noEffectRules = (): Rule[] => [
  rule("remove Dropout", ["Dropout"], dropout),
  rule("remove a cast to the same type", ["Cast", "CastLike"], cast),
  rule("write CastLike as Cast", ["CastLike"], (op, node) => {
    const to = op.facts.element(node.input(1));
    return to && node.attributes.length === 0 ? op.cast(node.input(0), to) : undefined;
  }),
  rule("merge casts", ["Cast"], mergedCasts),
  rule("remove a reshape to the same shape", ["Reshape", "Flatten", "Squeeze", "Expand", "Tile"], ifSameShape),
  rule("remove a slice of everything", ["Slice"], (op, node) =>
    !node.inputs[4] || op.known(node.inputs[4])?.every((step) => step > 0) ? ifSameShape(op, node) : undefined,
  ),
  rule("remove padding by nothing", ["Pad"], (op, node) =>
    op.listOf(node, "pads", 1)?.every((pad) => pad === 0) ? node.input(0) : undefined,
  ),
  rule("remove a node of one part", ["Concat", "Split", "Sum", "Mean", "Min", "Max"], (_, node) =>
    node.outputs.length === 1 && (node.inputs.length === 1 || node.is("Split")) ? node.input(0) : undefined,
  ),
  rule("remove neutral arithmetic", ["Add", "Sub", "Or"], withNeutral(0)),
  rule("remove neutral arithmetic", ["Mul", "Div", "Pow", "And"], withNeutral(1)),
  rule("remove Where with a known condition", ["Where"], where),
];

import type { Setting, Settings } from "../../graph/builder.ts";
import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import { operatorsWith } from "../../operators/traits.ts";
import { fixedKernel, padsToSame, roundsUp } from "../../operators/window.ts";
import { ANY_OPERATOR, type Body, type Condition, type Lowering, lowering } from "../lowering.ts";
import { explicitWindows, padsOf } from "../primitives/sliding.ts";
import { range, repeated } from "../shapes.ts";
import { restate } from "../versions/adapter.ts";
import { croppedTotals, explicitCrop, roundedDown } from "../versions/windows.ts";
import { form, IN_PLACE } from "./form.ts";

/** Standard operators that `restate` can write again. A Constant's attributes exclude each other. */
export const isRestatable = (node: Node): boolean => node.domain === "" && !node.hasSubgraphs && !node.is("Constant");

/** What each attribute means when it is left out: by the signature, or by the text for windows and Transpose. */
function defaultsOf(node: Node, facts: Facts): [string, Setting][] {
  const specs = [...(node.signature?.attributes.values() ?? [])];
  const [count, rank] = [fixedKernel(node, facts)?.length, node.inputs[0] && facts.shape(node.inputs[0])?.length];
  const takesPads = node.string("auto_pad", "NOTSET") === "NOTSET" && !node.attribute("output_shape");
  const implied: Settings = count
    ? {
        strides: repeated(1, count),
        dilations: repeated(1, count),
        pads: takesPads ? repeated(0, 2 * count) : undefined,
      }
    : { perm: rank ? range(rank).reverse() : undefined };
  return specs
    .map(({ name, default: value }): [string, Setting] => [name, value ?? implied[name]])
    .filter(([, value]) => value !== undefined);
}

function statedDefaults(node: Node, facts: Facts): Settings {
  const isStated = ([name, value]: [string, Setting]): boolean => {
    const attribute = node.attribute(name);
    const expected = attribute?.kind === "float" ? Math.fround(value as number) : value;
    return attribute !== undefined && String(attribute.value) === String(expected);
  };
  return Object.fromEntries(
    defaultsOf(node, facts)
      .filter(isStated)
      .map(([name]) => [name, undefined]),
  );
}

const omittedDefaults = (node: Node, facts: Facts): Settings =>
  Object.fromEntries(defaultsOf(node, facts).filter(([name]) => !node.attribute(name)));

const omittedKernel = (node: Node, facts: Facts): Settings => {
  const kernel_shape = node.attribute("kernel_shape") ? undefined : fixedKernel(node, facts);
  return kernel_shape ? { kernel_shape } : {};
};

/** The node with some attributes changed, for the nodes for which there are any. */
const respelled = (
  operators: string | readonly string[],
  name: string,
  text: string,
  changesOf: (node: Node, facts: Facts) => Settings,
): Lowering =>
  form(
    operators,
    name,
    { text, holds: (node, facts) => isRestatable(node) && Object.keys(changesOf(node, facts)).length > 0 },
    (op, node) => restate(op, node, node.inputs, changesOf(node, op.facts)),
    { ...IN_PLACE, isEvident: true },
  );

const withExplicitPads: Body = (op, node) => {
  return restate(op, node, node.inputs, {
    auto_pad: undefined,
    ceil_mode: undefined,
    pads: padsOf(explicitWindows(op, node)),
  });
};

const afterPad: Body = (op, node) => {
  const pads = node.require("ints", "pads");
  const all = [0, 0, ...pads.slice(0, pads.length / 2), 0, 0, ...pads.slice(pads.length / 2)];
  return restate(op, node, node.inputs.with(0, op.call("Pad", [node.input(0), op.ints(all)])), { pads: undefined });
};

const hasAutoPad: Condition = { text: "auto_pad", holds: (node) => node.string("auto_pad") !== "NOTSET" };

const cropsToSize: Condition = {
  text: "auto_pad SAME or output_shape, where they only crop",
  holds: (node, facts) =>
    (padsToSame(node) || node.attribute("output_shape") !== undefined) &&
    (croppedTotals(node, facts)?.every((total) => total !== undefined && total >= 0) ?? false),
};

const hasPads: Condition = {
  text: "pads",
  holds: (node) => node.string("auto_pad") === "NOTSET" && (node.ints("pads")?.some(Boolean) ?? false),
};

/** Forms that spell a node's attributes in another way. */
export const attributeForms = (): Lowering[] => [
  respelled(ANY_OPERATOR, "without its default attributes", "an attribute that has its default", statedDefaults),
  respelled(ANY_OPERATOR, "with its default attributes", "an attribute that is left out", omittedDefaults),
  respelled(operatorsWith("convolving"), "with kernel_shape", "weights of a fixed shape", omittedKernel),
  respelled("TopK", "as sorted", "sorted = 0", (node) => (node.int("sorted", 1) === 0 ? { sorted: undefined } : {})),
  form(
    ["Conv", "ConvInteger", "QLinearConv", ...operatorsWith("pooling")],
    "with pads for auto_pad",
    hasAutoPad,
    withExplicitPads,
  ),
  form("ConvTranspose", "with pads for its output size", cropsToSize, explicitCrop.body as Body),
  form("Conv", "after a Pad", hasPads, afterPad),
  // Other lowerings of the pools may start from this one, so it is no mere form.
  lowering(operatorsWith("pooling"), "without ceil_mode", roundedDown, {
    when: { text: "ceil_mode", holds: roundsUp },
  }),
];

import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { operatorsWith, traitsOf } from "../../operators/traits.ts";
import { staticCut } from "../../tensor/indices.ts";
import { tensorOf } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";
import { ANY_OPERATOR, type Body, type Condition, type Lowering } from "../lowering.ts";
import { constantInput, fixedShapeOf } from "../parameters.ts";
import { changedAxes } from "../primitives/reshaping.ts";
import { type Cut, cutsOf, sliceInWindows, windowBySlice } from "../primitives/slicing.ts";
import { reshaped } from "../reshape.ts";
import { checkedAxis, constantNumbers, fixedSize, frontAxis, range } from "../shapes.ts";
import { restate, unknownSize } from "../versions/adapter.ts";
import { frontIndices, mayBeNegative } from "../versions/indexing.ts";
import { partLengths } from "../versions/layout.ts";
import { isRestatable } from "./attributes.ts";
import { form, IN_PLACE } from "./form.ts";

/** The position of the input that holds a node's axis or axes, or -1. */
const axesPort = ({ signature }: Node): number =>
  signature?.inputs.findIndex(({ name }) => name === "axis" || name === "axes") ?? -1;

/** The axes that a node names, in an attribute, by its default or in a constant input. */
function namedAxes(node: Node, facts: Facts): readonly number[] {
  const axis = node.get("int", "axis");
  return axis === undefined ? (node.ints("axes") ?? constantNumbers(facts, node.inputs[axesPort(node)]) ?? []) : [axis];
}

const axesFromFront: Body = (op, node) => {
  const axes = namedAxes(node, op.facts);
  // These two count the axes of their result.
  const rank = op.rankOf(node.input(0)) + (node.is("Unsqueeze") || node.is("OneHot") ? axes.length : 0);
  const counted = axes.map((axis) => (axis < 0 ? checkedAxis(axis, rank) : axis));
  const port = axesPort(node);
  if (port < 0) return restate(op, node, node.inputs, node.ints("axes") ? { axes: counted } : { axis: counted[0] });
  const given = node.input(port);
  const tensor = tensorOf(op.elementOf(given), fixedShapeOf(op, node, given), counted);
  return restate(op, node, node.inputs.with(port, op.constant(tensor)));
};

const hasNegativeAxis: Condition = {
  text: "a negative axis",
  holds: (node, facts) => isRestatable(node) && namedAxes(node, facts).some((axis) => axis < 0),
};

const hasSeveralAxes: Condition = { text: "several axes", holds: (node, facts) => namedAxes(node, facts).length > 1 };

const squeezedInTurn: Body = (op, node) =>
  node.is("Squeeze")
    ? changedAxes(op, node).reduceRight((data, axis) => op.Squeeze(data, [axis]), node.input(0))
    : changedAxes(op, node).reduce((data, axis) => op.Unsqueeze(data, [axis]), node.input(0));

/** The axes that a reduction removes or shortens, from the front and in order. */
function reducedAxes(op: Primitives, node: Node): number[] {
  const data = node.input(0);
  const named = traitsOf(node).reducing ? (constantInput(op, node, 1) ?? []) : [node.int("axis")];
  if (named.length === 0 && node.int("noop_with_empty_axes") === 0) return range(op.rankOf(data));
  return named.map((axis) => frontAxis(op, data, axis)).sort((a, b) => a - b);
}

const reducedInTurn: Body = (op, node) =>
  reducedAxes(op, node).reduceRight(
    (data, axis) => op.reduce(node.opType, data, [axis], node.int("keepdims") !== 0),
    node.input(0),
  );

const reducedAndSqueezed: Body = (op, node) => {
  const [axes, [result]] = [reducedAxes(op, node), restate(op, node, node.inputs, { keepdims: 1 })];
  return axes.length === 0 ? [result] : op.Squeeze(result as Value, axes);
};

const withAxes: Body = (op, node) => {
  const axes = node.is("Squeeze") ? changedAxes(op, node) : reducedAxes(op, node);
  return restate(op, node, [node.input(0), axes.length > 0 ? op.ints(axes) : undefined]);
};

function sliced(op: Primitives, data: Value, cuts: readonly Cut[], statesSteps: boolean): Value {
  const fields = (["start", "end", "axis", "step"] as const).slice(0, statesSteps ? 4 : 3);
  return op.call("Slice", [data, ...fields.map((field) => op.ints(cuts.map((cut) => cut[field])))]);
}

const slicedInTurn: Body = (op, node) =>
  cutsOf(op, node).reduce((data, cut) => sliced(op, data, [cut], cut.step !== 1), node.input(0));

/** A backward Slice that reaches the first entry has no end within the axis, so it stays as it is. */
const slicedWithinBounds: Body = (op, node) => {
  const cuts = cutsOf(op, node).map((cut) => {
    const size = fixedSize(op.facts, node.input(0), cut.axis);
    if (size === undefined || cut.step < 0) return cut;
    const [start, count] = staticCut(size, [cut.start, cut.end, cut.step]);
    return { ...cut, start, end: Math.min(size, start + count * cut.step) };
  });
  return sliced(op, node.input(0), cuts, true);
};

const withFrontIndices: Body = (op, node) =>
  restate(op, node, node.inputs.with(1, frontIndices(op, node.input(1), node.input(0), node.int("axis"))));

const withVectorOfIndices: Body = (op, node) => {
  const [data, indices] = [node.input(0), node.input(1)];
  const [axis, constant] = [frontAxis(op, data, node.int("axis")), op.facts.constant(indices)];
  const vector = constant ? op.constant({ ...constant, shape: [constant.data.length] }) : op.Reshape(indices, [-1]);
  const picked = op.call("Gather", [data, vector], { axis });
  if (op.rankOf(indices) === 0) return op.Squeeze(picked, [axis]);
  return reshaped(op, picked, [op.Shape(data, 0, axis), op.Shape(indices), op.Shape(data, axis + 1)]);
};

const hasImpliedSizes: Condition = {
  text: "a result of a fixed shape that is not empty",
  holds(node, facts) {
    const shape = node.outputs[0] && facts.shape(node.outputs[0]);
    return isStatic(shape) && !shape.includes(0) && String(shape) !== String(constantNumbers(facts, node.inputs[1]));
  },
};

const omits = (text: string, input: number): Condition => ({ text, holds: (node) => !node.inputs[input] });

/** Forms that name a node's axes, bounds, sizes and indices in another way. */
export function axisForms(): Lowering[] {
  return [
    form(ANY_OPERATOR, "with axes counted from the front", hasNegativeAxis, axesFromFront, {
      ...IN_PLACE,
      isEvident: true,
    }),
    form(["Squeeze", "Unsqueeze"], "one axis at a time", hasSeveralAxes, squeezedInTurn),
    form(
      ["ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum"],
      "one axis at a time",
      {
        text: "several axes, but no mean of integers",
        holds: (node, facts) =>
          hasSeveralAxes.holds(node, facts) &&
          !(node.is("ReduceMean") && facts.element(node.input(0))?.includes("int")),
      },
      reducedInTurn,
    ),
    form(
      [...operatorsWith("reducing"), "ArgMax", "ArgMin"],
      "with keepdims and a Squeeze",
      { text: "keepdims = 0", holds: (node) => node.int("keepdims") === 0 },
      reducedAndSqueezed,
    ),
    form([...operatorsWith("reducing"), "Squeeze"], "with its axes", omits("no axes", 1), withAxes),
    form(
      "Slice",
      "one axis at a time",
      { text: "constant bounds on several axes", holds: (node, facts) => fixedSize(facts, node.input(1), 0) !== 1 },
      slicedInTurn,
    ),
    form(
      "Slice",
      "with all inputs, and bounds within the axes",
      { text: "constant bounds", holds: () => true },
      slicedWithinBounds,
    ),
    form(
      "Slice",
      "as a Slice of rows",
      {
        text: "steps on axes of a fixed size",
        holds: (node, facts) => constantNumbers(facts, node.inputs[4])?.some((step) => step > 1) ?? false,
      },
      sliceInWindows(windowBySlice),
    ),
    form("Split", "with the lengths of its parts", omits("num_outputs and a fixed size", 1), (op, node) =>
      op.Split(node.input(0), partLengths(op, node) ?? unknownSize("Split"), node.int("axis"), node.outputs.length),
    ),
    form("Reshape", "with every size written out", hasImpliedSizes, (op, node) =>
      op.Reshape(node.input(0), fixedShapeOf(op, node, node.outputs[0])),
    ),
    form(
      ["Gather", "GatherElements", "ScatterElements"],
      "with indices counted from the front",
      { text: "indices that may be negative", holds: (node, facts) => mayBeNegative(node.input(1), facts) },
      withFrontIndices,
    ),
    form(
      "Gather",
      "with a vector of indices",
      { text: "indices of another rank", holds: (node, facts) => facts.shape(node.input(1))?.length !== 1 },
      withVectorOfIndices,
    ),
  ];
}

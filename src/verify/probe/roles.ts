import type { Node } from "../../graph/node.ts";
import { traitsOf } from "../../operators/traits.ts";
import { parameterAt } from "../../schema/signature.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import { type Shape, sizeOf } from "../../tensor/tensor.ts";
import { type Flavour, integerIn, normal, type Random } from "./samples.ts";
import type { Use } from "./usage.ts";

/** An input that is being filled, and the node that gives it its meaning. */
export interface Setting {
  readonly node: Node;
  readonly type: ElementType;
  readonly shape: Shape;
  readonly flavour: Flavour;
  readonly random: Random;
  /** Whether indices may count from the end. */
  readonly wraps: boolean;
  /** The shape of one of the node's inputs; empty if it is unknown. */
  shapeOf(input: number): Shape;
  /** Whether probes fill all of the node's inputs, so that they can be chosen together. */
  readonly fillsAll: boolean;
}

/** What an operator allows at one of its inputs. */
export interface Role {
  /** A parameter, such as axes, whose own shape is never shrunk. */
  readonly isParameter?: boolean;
  /** Its elements are sizes of axes, or places along them. */
  readonly holdsSizes?: boolean;
  /** Its elements are places along an axis, which make a difference only where the axis is longer. */
  readonly isPlace?: boolean;
  /** The shape to use when the model states none. An undefined size is left to the layout. */
  readonly usualShape?: (dataRank: number) => readonly (number | undefined)[];
  /** Absent where any data will do. */
  readonly element?: (setting: Setting, index: number) => number;
}

type Element = NonNullable<Role["element"]>;

const scalar = (element: Element): Role => ({ isParameter: true, usualShape: () => [], element });
const list = (element: Element): Role => ({ isParameter: true, usualShape: () => [1], element });
const perAxis = (element: Element): Role => ({ isParameter: true, usualShape: (rank) => [rank], element });
const sizes = (role: Role): Role => ({ ...role, holdsSizes: true });
const place = (role: Role): Role => ({ ...role, isPlace: true });
const vector = (element?: Element): Role => ({ usualShape: () => [undefined], element });

const isVaried = ({ flavour }: Setting): boolean => flavour === "small-variance" || flavour === "large";
const positive: Element = ({ random }) => 0.25 + 1.75 * random();
const fraction: Element = ({ random }) => random();
const nonZero: Element = ({ random, type }) =>
  (type.startsWith("u") || random() < 0.5 ? 1 : -1) *
  (1 + (type.includes("float") ? 3 * random() : integerIn(random, 0, 4)));

const extentOf = ({ shapeOf }: Setting, axis: number, input = 0): number => shapeOf(input).at(axis) ?? 1;
const axisExtent = (setting: Setting, fallback = 0): number => extentOf(setting, setting.node.int("axis", fallback));

const indexBelow = ({ random, wraps, node }: Setting, extent: number): number =>
  integerIn(random, wraps && node.opset >= 11 ? -extent : 0, extent);

const alongAxis: Element = (setting) => indexBelow(setting, axisExtent(setting));

const coordinate: Element = (setting, index) =>
  indexBelow(setting, extentOf(setting, setting.node.int("batch_dims", 0) + (index % (setting.shape.at(-1) ?? 1))));

/** The size of the axis that entry `index` of a per-axis parameter is about. */
function listedExtent(setting: Setting, index: number): number {
  const { node, shape } = setting;
  return extentOf(setting, node.ints("axes")?.[index] ?? index - sizeOf(shape));
}

const resized: Element = (setting, index) =>
  Math.max(
    1,
    listedExtent(setting, index) + (index < sizeOf(setting.shape) - 2 ? 0 : isVaried(setting) ? -1 : 3 - (index % 2)),
  );

/** The data's sizes in reverse, merged or padded with ones to the length that is asked for. */
const reshaped: Element = ({ shapeOf, shape }, index) => {
  const extents = shapeOf(0).toReversed();
  return index === sizeOf(shape) - 1 ? sizeOf(extents.slice(index)) : (extents[index] ?? 1);
};

const part: Element = (setting, index) => {
  const [extent, parts] = [axisExtent(setting), sizeOf(setting.shape)];
  if (setting.shape.length === 0) return 2;
  return Math.floor(extent / parts) + (index === parts - 1 ? extent % parts : 0);
};

const label: Element = (setting, index) => {
  const ignored = setting.node.get("int", "ignore_index");
  return ignored !== undefined && index % 4 === 1 ? ignored : integerIn(setting.random, 0, extentOf(setting, 1));
};

/** In the "zeros" probe the first row is hidden completely. */
const attentionMask: Element = ({ type, shape, flavour, random }, index) => {
  const width = shape.at(-1) ?? 1;
  const isHidden = flavour === "zeros" ? index < width : index % width > 0 && random() < 0.3;
  if (type === "bool") return Number(!isHidden);
  return isHidden && flavour !== "ordinary" && type.includes("float") ? -Infinity : normal(random);
};

/** Corners as x1, y1, x2, y2, after `skipped` leading columns. */
const box =
  (skipped: number): Element =>
  ({ random }, index) => {
    const column = (index % (4 + skipped)) - skipped;
    return column < 0 ? 0 : (column < 2 ? 0 : 2) + 2 * random();
  };

/** Start, limit and delta. The "large" ones give another length when it is counted in float32. */
const rangeInput = (input: number): Role =>
  scalar((setting) => {
    const { type, flavour, fillsAll, random } = setting;
    if (flavour === "large" && fillsAll && type === "float64") return [0, 2.1, 0.3][input];
    if (flavour === "large" && fillsAll && type === "int64") return [0, 100_000_001, 10_000_000][input];
    const start = integerIn(random, -3, 3);
    return (isVaried(setting) ? [start, -10, -3] : [start, 11, type.includes("float") ? 0.75 : 2])[input];
  });

/** By the name of the input, or by the name that an operator's `probes` give it. */
function roleTable(): Readonly<Record<string, Role>> {
  const scale: Role = { usualShape: () => [], element: (setting, index) => positive(setting, index) / 8 };
  const zeroPoint: Role = {
    usualShape: () => [],
    element: ({ type, random }) => (type.includes("float") || type === "int32" ? 0 : integerIn(random, 0, 2)),
  };
  // Probabilities of 0 and 1 leave nothing to chance; the others tell only if both sides use the same draws.
  const probability: Role = {
    element: ({ random, flavour }) => (flavour === "ties" ? integerIn(random, 1, 4) / 4 : Number(random() < 0.5)),
  };
  const labels: Role = { usualShape: (rank) => new Array(Math.max(0, rank - 1)).fill(undefined), element: label };
  return {
    indices: { element: alongAxis },
    coordinates: { element: coordinate },
    classes: { element: ({ random, wraps }) => integerIn(random, wraps ? -3 : 0, 4) },
    distinctPlaces: { element: (_, index) => index },
    depth: scalar(() => 4),
    values: { isParameter: true, usualShape: () => [2] },
    axes: list((setting, index) => (isVaried(setting) ? index : index - sizeOf(setting.shape))),
    unitAxes: list(({ shapeOf }, index) => shapeOf(0).flatMap((size, axis) => (size === 1 ? axis : []))[index]),
    axis: scalar((setting) => (isVaried(setting) ? 0 : -1)),
    signalAxis: scalar(() => 1),
    starts: place(sizes(list((setting) => Number(!isVaried(setting))))),
    ends: place(sizes(list((setting) => (isVaried(setting) ? -1 : 1000)))),
    steps: list((setting) => (isVaried(setting) ? 2 : 1)),
    pads: { isParameter: true, usualShape: (rank) => [2 * rank], element: ({ random }) => integerIn(random, 0, 2) },
    repeats: perAxis(({ random }) => integerIn(random, 1, 3)),
    split: sizes({ ...list(part), usualShape: () => [2] }),
    sameCount: sizes(perAxis(reshaped)),
    largerSizes: sizes(perAxis((setting, index) => Math.max(2, listedExtent(setting, index)))),
    smallSizes: sizes(list((_, index) => 2 + (index % 2))),
    gridSizes: sizes(perAxis((setting, index) => (index === 0 ? extentOf(setting, 0) : 1 + index))),
    sizes: sizes(perAxis(resized)),
    scales: perAxis((setting, index) => {
      const fromEnd = sizeOf(setting.shape) - index;
      if (fromEnd > 2) return 1;
      return isVaried(setting) && setting.node.is("Resize") ? 0.6 : fromEnd === 1 ? 2 : 1.5;
    }),
    roi: {
      isParameter: true,
      usualShape: (rank) => [2 * rank],
      element: ({ shape }, index) => (2 * index < sizeOf(shape) ? 0.125 : 0.75),
    },
    size: scalar((setting) => (isVaried(setting) ? 16 : 9)),
    dft_length: scalar(() => 8),
    frame_step: scalar(() => 2),
    frame_length: scalar(({ shapeOf }) => shapeOf(2)[0] ?? 4),
    countAlongAxis: list((setting) => Math.min(2, axisExtent(setting, -1))),
    diagonal: place(scalar(({ random }) => integerIn(random, -2, 3))),
    start: rangeInput(0),
    limit: sizes(rangeInput(1)),
    delta: rangeInput(2),
    min: scalar((setting) => (isVaried(setting) ? 3 : setting.type.startsWith("u") ? 1 : -1)),
    max: scalar(() => 2),
    constant_value: scalar(nonZero),
    ratio: scalar(() => 0.25),
    training_mode: scalar(() => 0),
    tripCount: scalar((setting) => (isVaried(setting) ? 1 : 3)),
    alwaysTrue: scalar(() => 1),
    eitherBranch: scalar((setting) => Number(!isVaried(setting))),
    position: scalar((setting) => (isVaried(setting) ? -1 : 1)),
    target: labels,
    labels,
    weights: vector(positive),
    attn_mask: { usualShape: () => [undefined, undefined], element: attentionMask },
    nonpad_kv_seqlen: vector((setting) => integerIn(setting.random, 1, extentOf(setting, -2, 1) + 1)),
    position_ids: {
      usualShape: () => [undefined, undefined],
      element: (setting) => integerIn(setting.random, 0, extentOf(setting, 0, 1)),
    },
    write_indices: vector(({ random, shapeOf, node }) => {
      const [cache, update] = [0, 1].map((input) => shapeOf(input).at(node.int("axis")) ?? 1);
      return integerIn(random, 0, cache - update + 1);
    }),
    sequence_lens: vector((setting) => {
      const { node, random } = setting;
      const timeAxis = node.is("Scan") ? extentOf(setting, 1, node.inputs.length - 1) : undefined;
      return integerIn(random, 1, 1 + (timeAxis ?? extentOf(setting, node.int("time_axis", node.int("layout", 0)))));
    }),
    batch_indices: vector((setting) => integerIn(setting.random, 0, extentOf(setting, 0))),
    rois: { element: box(0) },
    batchedBoxes: { element: box(1) },
    boxes: { element: box(0) },
    max_output_boxes_per_class: list(() => 3),
    iou_threshold: list(() => 0.5),
    grid: { element: ({ random }) => 2.4 * random() - 1.2 },
    decay: { element: ({ random }) => -random() },
    beta: { element: fraction },
    smallValues: { element: ({ random }) => normal(random) / 4 },
    var: vector(positive),
    input_var: vector(positive),
    mean: vector(),
    input_mean: vector(),
    scale: vector(),
    Scale: vector(),
    bias: vector(),
    anyVector: vector(),
    probabilities: probability,
    divisor: { element: nonZero },
    smallCount: { element: ({ random }) => integerIn(random, 0, 4) },
    positiveValues: { element: ({ random, flavour }) => (1 + 4 * random()) * (flavour === "large" ? 1e4 : 1) },
    _scale: scale,
    _zero_point: zeroPoint,
  };
}

let roles: Readonly<Record<string, Role>> | undefined;

export function roleOf({ node, index }: Use): Role | undefined {
  const name = node.signature && parameterAt(node.signature.inputs, index)?.name;
  if (!name) return undefined;
  roles ??= roleTable();
  // The quantised operators name each scale and zero point after its tensor: `x_scale`, `w_zero_point`.
  return roles[traitsOf(node).probes?.[name] ?? (name[1] === "_" ? name.slice(1) : name)];
}

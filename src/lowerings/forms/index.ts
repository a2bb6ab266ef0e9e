import type { Lowering } from "../lowering.ts";
import { softmaxAxis } from "../versions/axes.ts";
import { constantForms, powerTypes, sparseConstant } from "../versions/elementwise.ts";
import { gatherBatches, lastIndex, topOrder } from "../versions/indexing.ts";
import { gemmBias, recurrentLayout } from "../versions/layers.ts";
import { depthToSpaceMode, reshapeZeros, shapeRange, sliceBounds } from "../versions/layout.ts";
import { padAxes } from "../versions/pad.ts";
import { attributeForms } from "./attributes.ts";
import { axisForms } from "./axes.ts";
import { olderForm } from "./form.ts";
import { operandForms } from "./operands.ts";
import { rankForms } from "./ranks.ts";

/** Runtimes often take an operator's new version before they take its new feature. */
const olderForms = (): Lowering[] => [
  olderForm(constantForms, "as a tensor", "value_ints, value_float and the like"),
  olderForm(sparseConstant, "as a dense tensor", "sparse_value"),
  olderForm(depthToSpaceMode, "in the mode DCR", "the mode CRD"),
  olderForm(gatherBatches, "without batch_dims", "batch_dims"),
  olderForm(gemmBias, "with a C of zero", "no C"),
  olderForm(lastIndex, "without select_last_index", "select_last_index"),
  olderForm(padAxes, "with pads for every axis", "constant axes"),
  olderForm(powerTypes, "of one float type", "integers, or two types"),
  olderForm(recurrentLayout, "with the steps first", "layout = 1"),
  olderForm(reshapeZeros, "without allowzero", { text: "allowzero", holds: (node) => node.int("allowzero") !== 0 }),
  olderForm(shapeRange, "as a Slice of the whole shape", "start or end"),
  olderForm(sliceBounds, "without steps", { text: "constant steps", holds: (node) => node.inputs[4] !== undefined }),
  olderForm(softmaxAxis(), "along the last axis", "another axis"),
  olderForm(topOrder, "of the largest, along a counted axis", "the smallest floats, or an axis below -1"),
];

/** Other forms of one operator, for runtimes that have it with some limit. */
export const formLowerings = (): Lowering[] => [
  ...attributeForms(),
  ...olderForms(),
  ...axisForms(),
  ...operandForms(),
  ...rankForms(),
];

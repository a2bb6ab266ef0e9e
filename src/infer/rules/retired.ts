import { subtract } from "../../tensor/dimension.ts";
import type { Dims } from "../../tensor/value-type.ts";
import { each, type ShapeRules, type Site } from "../site.ts";
import { likeInput } from "./elementwise.ts";
import { indexingRules } from "./indexing.ts";

function crop(site: Site): Dims {
  const [batch, channels, height, width] = site.exactly(0, 4);
  const [left = 0, top = 0, right = 0, bottom = 0] = site.node.ints("border") ?? [];
  const [rows, columns] = site.node.ints("scale") ?? [];
  return [batch, channels, rows ?? subtract(height, top + bottom), columns ?? subtract(width, left + right)];
}

function fill(site: Site): Dims | undefined {
  const { node } = site;
  if (!site.has(0)) return node.ints("shape") ?? [];
  const leading = node.int("input_as_shape") ? site.entries(0) : site.shape(0);
  return leading && [...leading, ...(node.ints("extra_shape") ?? [])];
}

/** The experimental operators that left the standard. */
export const retiredRules = (): ShapeRules => ({
  ...each("Affine ImageScaler ParametricSoftplus Scale ScaledTanh", likeInput),
  ...each("ConstantFill GivenTensorFill", fill),
  Crop: crop,
  DynamicSlice: indexingRules().Slice,
});

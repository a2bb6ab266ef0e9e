import { divideDown, multiply } from "../../tensor/dimension.ts";
import { type Dim, type Dims, isStatic } from "../../tensor/value-type.ts";
import { reject } from "../contradiction.ts";
import { unknownDims } from "../fact.ts";
import { distinctAxesIn, type ShapeRules, type Site } from "../site.ts";

function scaled(size: Dim, scale: number): Dim {
  if (Number.isInteger(scale)) return multiply(size, scale);
  if (typeof size !== "number") return Number.isInteger(Math.log2(scale)) ? divideDown(size, 1 / scale) : undefined;
  // Runtimes multiply in either precision.
  const result = Math.floor(size * scale);
  return result === Math.floor(Math.fround(size * scale)) ? result : undefined;
}

/** Changes the axes that the node names, or all. `count` is how many values the node has for them, if known. */
function alongAxes(site: Site, count: number | undefined, change: (size: Dim, index: number) => Dim): Dims | undefined {
  const named = site.node.ints("axes");
  const shape = site.shape(0) ?? (named ? undefined : unknownDims(count));
  if (!shape) return undefined;
  const axes = named?.length ? distinctAxesIn(shape.length, named) : [...shape.keys()];
  if (count && count !== axes.length)
    reject("invalid-argument", `has ${count} sizes or scales for ${axes.length} axes`);
  return shape.map((size, axis) => (axes.includes(axis) ? change(size, axes.indexOf(axis)) : size));
}

const byScales = (site: Site, scales: readonly number[] | undefined): Dims | undefined =>
  alongAxes(site, scales?.length || undefined, (size, index) =>
    scales?.length ? scaled(size, scales[index]) : undefined,
  );

function keepingAspectRatio(site: Site, limits: Dims | undefined): Dims | undefined {
  const shape = site.shape(0);
  const axes = site.node.ints("axes");
  const sizes = axes?.length ? axes.map((axis) => shape?.at(axis)) : shape;
  const choose = site.node.string("keep_aspect_ratio_policy") === "not_larger" ? Math.min : Math.max;
  const scale = isStatic(sizes) && isStatic(limits) ? choose(...limits.map((limit, i) => limit / sizes[i])) : undefined;
  return alongAxes(site, limits?.length, (size) => {
    if (scale === undefined || typeof size !== "number") return undefined;
    // Runtimes multiply in either precision.
    const result = Math.round(size * scale);
    return result === Math.round(Math.fround(size * Math.fround(scale))) ? result : undefined;
  });
}

function resize(site: Site): Dims | undefined {
  if (site.since < 11) return byScales(site, site.numbers(1));
  const scaleCount = site.has(2) ? site.dim(2, 0) : 0;
  if (site.since >= 13 && (site.has(3) ? typeof scaleCount === "number" && scaleCount > 0 : scaleCount === 0))
    reject("invalid-argument", "needs either scales or sizes, and not both");
  site.exactly(3, 1);
  const stretches = site.word("keep_aspect_ratio_policy", ["stretch", "not_larger", "not_smaller"]) === "stretch";
  if (!stretches && !site.has(3)) reject("invalid-argument", "takes keep_aspect_ratio_policy only with sizes");
  if (site.has(3) && site.dim(3, 0) !== 0) {
    const sizes = site.entries(3);
    if (!stretches) return keepingAspectRatio(site, sizes);
    return alongAxes(site, sizes?.length, (_, index) => sizes?.[index]);
  }
  // The standard lets the region count towards the size, and runtimes do not.
  const crops = site.node.string("coordinate_transformation_mode") === "tf_crop_and_resize";
  return byScales(site, crops ? undefined : site.numbers(2));
}

function upsample(site: Site): Dims | undefined {
  if (site.since === 1) return byScales(site, [1, 1, site.node.float("height_scale"), site.node.float("width_scale")]);
  return byScales(site, site.since < 9 ? site.node.get("floats", "scales") : site.numbers(1));
}

function gridSample(site: Site): Dims | undefined {
  const rank = (site.ranked(0, 3) ?? site.ranked(1, 3))?.length;
  if (!rank) return undefined;
  const data = site.exactly(0, rank);
  const grid = site.fitting(1, [data[0], ...data.slice(2).fill(undefined), rank - 2]);
  return [data[0], data[1], ...grid.slice(1, -1)];
}

function affineGrid(site: Site): Dims | undefined {
  site.exactly(1, 1);
  const size = site.entries(1);
  if (size && size.length !== 4 && size.length !== 5)
    reject("invalid-argument", `needs 4 or 5 sizes, not ${size.length}`);
  return size && [size[0], ...size.slice(2), size.length - 2];
}

function imageDecoder(site: Site): Dims {
  site.exactly(0, 1);
  return [undefined, undefined, site.node.string("pixel_format") === "Grayscale" ? 1 : 3];
}

function maxRoiPool(site: Site): Dims {
  site.requireLength("pooled_shape", 2);
  return [site.fitting(1, [undefined, 5])[0], site.exactly(0, 4)[1], ...site.node.require("ints", "pooled_shape")];
}

function roiAlign(site: Site): Dims {
  const [count] = site.fitting(1, [undefined, 4]);
  site.fitting(2, [count]);
  return [count, site.exactly(0, 4)[1], site.node.int("output_height"), site.node.int("output_width")];
}

export const imageRules = (): ShapeRules => ({
  AffineGrid: affineGrid,
  CenterCropPad: (site) => alongAxes(site, site.entries(1)?.length, (_, index) => site.entries(1)?.[index]),
  GridSample: gridSample,
  ImageDecoder: imageDecoder,
  MaxRoiPool: maxRoiPool,
  NonMaxSuppression: () => [undefined, 3],
  Resize: resize,
  RoiAlign: roiAlign,
  Upsample: upsample,
});

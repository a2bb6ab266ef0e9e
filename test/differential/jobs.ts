import { expand, fuse, simplify } from "../../src/index.ts";

const modelAfter = async (job) => (await job).model;

/** The rewrites to try. Each takes a loaded model and a `pick` among its arguments, and returns the new model. */
export const JOBS = {
  expand: (model) => modelAfter(expand(model)),
  "expand --all": (model) => modelAfter(expand(model, { all: true })),
  "expand --opset, low": (model, pick) => modelAfter(expand(model, { opset: pick(7, 8, 9, 10, 11, 12) })),
  "expand --opset, high": (model, pick) => modelAfter(expand(model, { opset: pick(13, 14, 17, 18, 21, 24) })),
  simplify: (model) => modelAfter(simplify(model)),
  "expand --all, then simplify": async (model) => modelAfter(simplify(await modelAfter(expand(model, { all: true })))),
  "expand --all, then fuse": async (model, pick) =>
    modelAfter(fuse(await modelAfter(expand(model, { all: true })), { opset: pick(undefined, 23) })),
};

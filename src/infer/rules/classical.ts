import { product } from "../../tensor/dimension.ts";
import { type Dim, type Dims, tensorType } from "../../tensor/value-type.ts";
import { type Fact, factOf } from "../fact.ts";
import { each, type ShapeRule, type ShapeRules, type Site } from "../site.ts";
import { likeInput } from "./elementwise.ts";

/** A vector is one sample. */
const sampleCount = (site: Site): Dim => (site.shape(0)?.length === 1 ? 1 : site.dim(0, 0));

const perSample =
  (widthAttribute: string): ShapeRule =>
  (site) => [sampleCount(site), site.node.get("int", widthAttribute)];

function classifier(site: Site): Dims {
  // With two classes, the number of scores depends on the runtime and on how the weights are given.
  site.also(1, [sampleCount(site), undefined]);
  return [sampleCount(site)];
}

function arrayFeatureExtractor(site: Site): Dims | undefined {
  const shape = site.shape(0);
  // Runtimes make a row of a vector, and the standard's inference does not.
  return shape && shape.length > 1 ? shape.with(-1, product(site.shape(1) ?? [undefined])) : undefined;
}

function oneHotEncoder(site: Site): Dims | undefined {
  const shape = site.shape(0);
  return shape && [...shape, site.node.ints("cats_int64s")?.length || site.node.get("strings", "cats_strings")?.length];
}

function tfIdfVectorizer(site: Site): Dims | undefined {
  const last = site.node.require("ints", "ngram_indexes").reduce((a, b) => Math.max(a, b), -1);
  return site.shape(0)?.length ? site.shape(0)?.with(-1, last + 1) : undefined;
}

function stringSplit(site: Site): Dims | undefined {
  const shape = site.shape(0);
  site.also(1, shape);
  return shape && [...shape, undefined];
}

export function zipMap({ node }: Site): Fact[] {
  const key = node.get("strings", "classlabels_strings")?.length ? "string" : "int64";
  return [factOf({ kind: "sequence", item: { kind: "map", key, item: tensorType("float32") } })];
}

/** The `ai.onnx.ml` domain, and text. */
export const classicalRules = (): ShapeRules => ({
  ...each("Binarizer CategoryMapper Imputer LabelEncoder Normalizer Scaler", likeInput),
  ...each("LinearClassifier SVMClassifier TreeEnsembleClassifier", classifier),
  ...each("TreeEnsemble TreeEnsembleRegressor", perSample("n_targets")),
  ...each<ShapeRule>("FeatureVectorizer SVMRegressor", (site) => [sampleCount(site), undefined]),
  ArrayFeatureExtractor: arrayFeatureExtractor,
  LinearRegressor: perSample("targets"),
  OneHotEncoder: oneHotEncoder,
  StringNormalizer: (site) => site.shape(0)?.map(() => undefined),
  StringSplit: stringSplit,
  TfIdfVectorizer: tfIdfVectorizer,
});

import { hasReferences } from "../../graph/function-call.ts";
import type { Node } from "../../graph/node.ts";
import { product } from "../../tensor/dimension.ts";
import { sizeOf } from "../../tensor/tensor.ts";
import { type Dim, type Dims, tensorType } from "../../tensor/value-type.ts";
import { reject } from "../contradiction.ts";
import { type Fact, factOf } from "../fact.ts";
import { each, inDomain, type ShapeRule, type ShapeRules, type Site } from "../site.ts";
import { broadcastInputs, likeInput } from "./elementwise.ts";

/** A vector is one sample. */
const sampleCount = (site: Site): Dim => (site.shape(0)?.length === 1 ? 1 : site.dim(0, 0));

const perSample =
  (widthAttribute: string): ShapeRule =>
  (site) => [sampleCount(site), site.node.get("int", widthAttribute)];

/** The number of values in a list or tensor attribute. */
function lengthOf(node: Node, name: string): number | undefined {
  const attribute = node.attribute(name);
  if (attribute?.kind === "tensor") return sizeOf(attribute.value.shape);
  return Array.isArray(attribute?.value) ? attribute.value.length : undefined;
}

/** Attributes that are the columns of one table must all be there, and be equally long. */
function requireColumns({ node }: Site, names: readonly string[]): void {
  // In a function that nothing calls, their values are not known.
  if (hasReferences(node)) return;
  const count = lengthOf(node, names[0]);
  for (const name of names) {
    const length = lengthOf(node, name) ?? reject("invalid-argument", `needs the attribute ${name}`);
    if (length !== count) reject("invalid-argument", `has ${count} values in ${names[0]} and ${length} in ${name}`);
  }
}

/** The name of the attribute with this prefix, of which the node must have exactly one. */
function onlyAttribute({ node }: Site, prefix: string): string {
  const found = node.attributes.filter(({ name }) => name.startsWith(prefix));
  return found.length === 1 ? found[0].name : reject("invalid-argument", `needs exactly one ${prefix}* attribute`);
}

function labelEncoder(site: Site): Dims | undefined {
  if (site.since >= 2) requireColumns(site, [onlyAttribute(site, "keys_"), onlyAttribute(site, "values_")]);
  return site.shape(0);
}

function categoryMapper(site: Site): Dims | undefined {
  requireColumns(site, ["cats_int64s", "cats_strings"]);
  return site.shape(0);
}

function treeEnsemble(site: Site): Dims {
  const columns = ["splits", "featureids", "modes", "trueleafs", "truenodeids", "falseleafs", "falsenodeids"];
  requireColumns(
    site,
    columns.map((column) => `nodes_${column}`),
  );
  requireColumns(site, ["leaf_weights", "leaf_targetids"]);
  return [site.exactly(0, 2)[0], site.node.get("int", "n_targets")];
}

function stringNormalizer(site: Site): Dims | undefined {
  const shape = site.ranked(0, 1, 2);
  return (shape?.length === 2 ? site.fitting(0, [1, undefined]) : shape)?.with(-1, undefined);
}

function classifier(site: Site): Dims {
  if (site.node.is("LinearClassifier")) site.ranked(0, 1, 2);
  // With two classes, the number of scores depends on the runtime and on how the weights are given.
  site.setOutputShape(1, [sampleCount(site), undefined]);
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
  return site.ranked(0, 1, 2)?.with(-1, last + 1);
}

function stringSplit(site: Site): Dims | undefined {
  const shape = site.shape(0);
  site.setOutputShape(1, shape);
  return shape && [...shape, undefined];
}

export function zipMap(site: Site): Fact[] {
  site.ranked(0, 1, 2);
  const key = site.node.get("strings", "classlabels_strings")?.length ? "string" : "int64";
  return [factOf({ kind: "sequence", item: { kind: "map", key, item: tensorType("float32") } })];
}

/** The `ai.onnx.ml` domain, and text. */
export const classicalRules = (): ShapeRules => ({
  // It is not among the operators that inference computes, since each one can double the length of a string.
  StringConcat: broadcastInputs,
  StringNormalizer: stringNormalizer,
  StringSplit: stringSplit,
  TfIdfVectorizer: tfIdfVectorizer,
  ...inDomain<ShapeRule>("ai.onnx.ml", {
    ...each("Binarizer Imputer Normalizer Scaler", likeInput),
    ...each("LinearClassifier SVMClassifier TreeEnsembleClassifier", classifier),
    ...each<ShapeRule>("FeatureVectorizer SVMRegressor", (site) => [sampleCount(site), undefined]),
    ArrayFeatureExtractor: arrayFeatureExtractor,
    CategoryMapper: categoryMapper,
    LabelEncoder: labelEncoder,
    LinearRegressor: perSample("targets"),
    OneHotEncoder: oneHotEncoder,
    TreeEnsemble: treeEnsemble,
    TreeEnsembleRegressor: perSample("n_targets"),
  }),
});

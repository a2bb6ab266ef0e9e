import { parameterAt, type Signature } from "../schema/signature.ts";
import { bitsOf, type ElementType, elementTypeOfCode, elementTypeOfOnnxName } from "../tensor/element-type.ts";
import { reject } from "./contradiction.ts";
import { each, inDomain, type Site } from "./site.ts";

export type ElementRule = (site: Site, output: number) => ElementType | undefined;

function typeNamedBy({ node }: Site, attribute: string): ElementType {
  const code = node.int(attribute);
  return elementTypeOfCode(code) ?? reject("invalid-argument", `names no element type with ${attribute} = ${code}`);
}

/** The type that an attribute names, or else the fallback. In `output_dtype`, zero stands for no type. */
const named =
  (attribute: string, fallback?: ElementRule): ElementRule =>
  (site, output) => {
    const code = site.node.get("int", attribute);
    const isUnset = code === undefined || (code === 0 && attribute === "output_dtype");
    return isUnset ? fallback?.(site, output) : typeNamedBy(site, attribute);
  };

function bitCast(site: Site): ElementType {
  const [from, to] = [site.element(0), typeNamedBy(site, "to")];
  return from && bitsOf(from) !== bitsOf(to) ? reject("invalid-argument", "needs two types of the same width") : to;
}

const likeFirstInput: ElementRule = (site) => site.element(0);

const classLabels =
  (strings: string): ElementRule =>
  ({ node }, output) =>
    output > 0 ? "float32" : node.get("strings", strings)?.length ? "string" : "int64";

const otherLabelType: ElementRule = (site) => site.element(0) && (site.element(0) === "string" ? "int64" : "string");

function encodedLabels(site: Site): ElementType | undefined {
  const { node } = site;
  if (site.since === 1) return otherLabelType(site, 0);
  if (node.attribute("values_tensor")) return node.get("tensor", "values_tensor")?.type;
  if (node.attribute("values_strings")) return "string";
  if (node.attribute("values_int64s")) return "int64";
  return node.attribute("values_floats") && "float32";
}

function quantized(site: Site): ElementType | undefined {
  if (site.has(2)) return site.element(2);
  return "uint8";
}

/** The operators whose signature leaves the type of an output open. */
const openTypeRules = (): Record<string, ElementRule> => ({
  ...each("Bernoulli EyeLike RandomNormalLike RandomUniformLike", named("dtype", likeFirstInput)),
  ...each("ConstantFill Multinomial RandomNormal RandomUniform", named("dtype")),
  ...each("BlackmanWindow HammingWindow HannWindow MelWeightMatrix", named("output_datatype")),
  BitCast: bitCast,
  Cast: (site) =>
    site.since < 6 ? elementTypeOfOnnxName(site.node.string("to").toLowerCase()) : typeNamedBy(site, "to"),
  ConstantOfShape: ({ node }) => (node.attribute("value") ? node.get("tensor", "value")?.type : "float32"),
  DequantizeLinear: named("output_dtype", (site) => (site.since < 19 ? "float32" : site.element(1))),
  GivenTensorFill: (site) => (site.has(0) ? site.element(0) : "float32"),
  LayerNormalization: (site, output) => (output === 0 ? site.element(0) : named("stash_type")(site, output)),
  LinearAttention: (site, output) => site.element(output === 1 && site.has(3) ? 3 : 0),
  QuantizeLinear: named("output_dtype", quantized),
  ...inDomain<ElementRule>("ai.onnx.ml", {
    ...each("LinearClassifier SVMClassifier TreeEnsembleClassifier", classLabels("classlabels_strings")),
    CastMap: ({ node }) => elementTypeOfOnnxName(node.string("cast_to").slice("TO_".length).toLowerCase()),
    CategoryMapper: otherLabelType,
    DictVectorizer: (site) => {
      const map = site.type(0);
      return map?.kind === "map" && map.item?.kind === "tensor" ? map.item.element : undefined;
    },
    LabelEncoder: encodedLabels,
  }),
  ...inDomain<ElementRule>("ai.onnx.preview.training", {
    // Each group of outputs has the types of the tensors that are optimised, which follow the rate and the step.
    ...each<ElementRule>("Adagrad Adam Momentum", (site) => site.element(2)),
    Gradient: (site, output) => site.element(output),
  }),
});

let openTypes: Record<string, ElementRule> | undefined;

function ruleFromSignature({ inputs, outputs }: Signature, output: number): ElementRule {
  const { types, typeVariable } = outputs[output];
  if (types.size === 1) {
    const only = elementTypeOfOnnxName([...types][0].slice("tensor(".length, -1));
    return () => only;
  }
  const sharing = inputs.map((parameter) => parameter.typeVariable === typeVariable && parameter.arity !== "mixed");
  return (site) => {
    for (let i = 0; i < site.inputs.length; i++) {
      const element = sharing[Math.min(i, sharing.length - 1)] && site.element(i);
      if (element) return element;
    }
    return undefined;
  };
}

export function elementRuleOf(signature: Signature): ElementRule {
  openTypes ??= openTypeRules();
  return openTypes[signature.id] ?? signatureRuleOf(signature);
}

/** The types that the signature alone gives. */
export function signatureRuleOf(signature: Signature): ElementRule {
  const rules = signature.outputs.map((_, output) => ruleFromSignature(signature, output));
  return (site, output) =>
    parameterAt(signature.outputs, output) && rules[Math.min(output, rules.length - 1)](site, output);
}

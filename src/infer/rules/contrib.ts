import { type Dims, isStatic, tensorType } from "../../tensor/value-type.ts";
import { rethrowUnlessFault } from "../contradiction.ts";
import { type Fact, factOf } from "../fact.ts";
import { each, type Site } from "../site.ts";
import { convWith } from "./window.ts";

// ONNX Runtime's optimiser and quantiser write operators of their own and do not declare their results. Without a
// type for those, no later node would have one.

/** The first output. */
type FirstOutputRule = (site: Site) => Fact;

const typedLike =
  (input: number, shapeOf: (site: Site) => Dims | undefined = () => undefined): FirstOutputRule =>
  (site) =>
    factOf(tensorType(site.element(input), shapeOf(site)));

const likeInput = typedLike(0, (site) => site.shape(0));

const contrib = (opTypes: string): string => opTypes.replace(/\w+/g, "com.microsoft.$&");

const buildRules = (): Record<string, FirstOutputRule | undefined> => ({
  ...each(
    ".LayerNormalization .SimplifiedLayerNormalization",
    typedLike(1, (site) => site.shape(0)),
  ),
  ...each(contrib("BiasGelu FastGelu Gelu QuickGelu RotaryEmbedding"), likeInput),
  ...each(contrib("SkipLayerNormalization SkipSimplifiedLayerNormalization"), likeInput),
  ...each(contrib("QLinearLeakyRelu QLinearSigmoid QLinearSoftmax"), likeInput),
  ...each(contrib("Attention GroupQueryAttention MultiHeadAttention"), typedLike(0)),
  ...each(contrib("DynamicQuantizeMatMul FusedGemm FusedMatMul MatMulNBits"), typedLike(0)),
  ...each(contrib("QLinearAdd QLinearAveragePool QLinearGlobalAveragePool QLinearMul"), typedLike(0)),
  ...each(contrib("FusedConv"), typedLike(0, convWith(1, 2))),
  ...each(contrib("QLinearConcat"), typedLike(1)),
});

let rules: Record<string, FirstOutputRule | undefined> | undefined;

/** What is known of the results of a node that is not standard. Declarations come first, unless we know every size. */
export function contribFacts(site: Site): Fact[] | undefined {
  const { domain, opType, outputs } = site.node;
  rules ??= buildRules();
  const rule = rules[`${domain}.${opType}`];
  if (!rule) return undefined;
  try {
    const fact = rule(site);
    const isComplete = outputs.length === 1 && isStatic(fact.tensor?.shape);
    return isComplete || !outputs.some((output) => output?.declared) ? [fact] : undefined;
  } catch (error) {
    rethrowUnlessFault(error);
    return undefined;
  }
}

import { traitsOf } from "../operators/traits.ts";
import type { Signature } from "../schema/signature.ts";
import { type ElementType, integerRange } from "../tensor/element-type.ts";
import { sizeOf, tensorOf, zeros } from "../tensor/tensor.ts";
import { type Dim, type Dims, isStatic, tensorType } from "../tensor/value-type.ts";
import { constantOf } from "./constant.ts";
import { reject, rethrowUnlessFault, shapeText } from "./contradiction.ts";
import { constantFact, Fact, factOf, identicalDims, isSmall, MAX_TRACKED_LENGTH, UNKNOWN } from "./fact.ts";
import { type RuleSet, ruleSetOf } from "./rule-set.ts";
import type { RunGraph, Site } from "./site.ts";

/** Reuses the first input's fact if the type is the same. That saves an object for most nodes. */
function tensorFact(site: Site, element: ElementType | undefined, shape: Dims | undefined): Fact {
  const first = site.inputs[0];
  const isSame = first?.tensor && first.tensor.element === element && identicalDims(first.tensor.shape, shape);
  return isSame && first.isPlain ? first : factOf(tensorType(element, shape));
}

/** The inputs to compute a constant from, if they are all constant. CastLike needs only the type of its second. */
function constantInputs(site: Site): Site["inputs"] | undefined {
  const { inputs } = site;
  if (!inputs[0]?.contents) return undefined;
  if (!site.node.is("CastLike")) return inputs.every((input) => !input || input.contents) ? inputs : undefined;
  const like = site.element(1);
  return like && [inputs[0], constantFact(zeros(like, []))];
}

function foldedFact(site: Site, inputs: Site["inputs"], output: number, plain: Fact): Fact {
  const isSized = isSmall(plain.tensor?.shape);
  if (!isSized && !(traitsOf(site.node).shapedByData && site.shape(0)?.length)) return plain;
  const fact = new Fact(isSized ? plain.type : tensorType(plain.tensor?.element));
  fact.contents = { node: site.node, inputs, output };
  if (isSized) return fact;
  const constant = constantOf(fact);
  return constant ? constantFact(constant) : plain;
}

/** Unknown where a number would wrap around. A symbolic size is taken to fit in 32 bits. */
function castEntry(element: "bool" | "int32" | "int64", entry: Dim): Dim {
  if (typeof entry !== "number") return element === "bool" ? undefined : entry;
  if (element === "bool") return Number(entry !== 0);
  const [least, most] = integerRange(element);
  return element === "int64" || (entry >= least && entry <= most) ? entry : undefined;
}

function withEntries(site: Site, rules: RuleSet, plain: Fact): Fact {
  const element = plain.tensor?.element;
  if (element !== "int64" && element !== "int32" && element !== "bool") return plain;
  const shape = plain.tensor?.shape;
  if (!isSmall(shape, MAX_TRACKED_LENGTH) || shape.length > 1) return plain;
  const entries = rules.entries?.(site, sizeOf(shape))?.map((entry) => castEntry(element, entry));
  if (entries?.length !== sizeOf(shape) || (entries.length > 0 && entries.every((entry) => entry === undefined))) {
    return plain;
  }
  const fact = new Fact(plain.type);
  fact.entries = entries;
  if (isStatic(entries) && entries.every(Number.isSafeInteger)) fact.contents = tensorOf(element, shape, entries);
  return fact;
}

const isNegative = (dim: Dim): boolean => typeof dim === "number" && dim < 0;

function tensorFacts(site: Site, rules: RuleSet): Fact[] {
  const firstShape = rules.shape?.(site);
  if (firstShape?.some(isNegative)) reject("invalid-argument", `would give the shape ${shapeText(firstShape)}`);
  const constants = rules.folds ? constantInputs(site) : undefined;
  const facts = new Array<Fact>(site.node.outputs.length);
  for (let i = 0; i < facts.length; i++) {
    const plain = tensorFact(site, rules.element(site, i), i === 0 ? firstShape : site.outputShapes?.[i]);
    // Entries that are at hand give shape arithmetic for less than a kernel does.
    const isListed = rules.entries && i === 0 && (!constants || constants[0]?.entries);
    const listed = isListed ? withEntries(site, rules, plain) : plain;
    facts[i] = constants && !listed.contents ? foldedFact(site, constants, i, plain) : listed;
  }
  return facts;
}

/** Only the element types, for a node that is faulty or whose attributes come from its function's caller. */
function elementFacts(site: Site, rules: RuleSet): Fact[] {
  try {
    return site.node.outputs.map((_, i) => (rules.facts ? UNKNOWN : factOf(tensorType(rules.element(site, i)))));
  } catch (error) {
    rethrowUnlessFault(error);
    return [];
  }
}

/** The facts of a standard node's outputs; those past the end are unknown. Leaves any fault in the site. */
export function inferOperator(site: Site, signature: Signature, run: RunGraph): readonly Fact[] {
  const rules = ruleSetOf(signature);
  try {
    return rules.facts ? rules.facts(site, run) : tensorFacts(site, rules);
  } catch (error) {
    rethrowUnlessFault(error);
    site.fault = error;
    return elementFacts(site, rules);
  }
}

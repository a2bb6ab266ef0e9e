import { expect, test } from "vitest";
import { Node, operatorOf } from "../../src/graph/node.ts";
import { expand, load } from "../../src/index.ts";
import { ruleSetOf } from "../../src/infer/rule-set.ts";
import { Registry } from "../../src/lowerings/registry.ts";
import { operatorsWith, traitsOf } from "../../src/operators/traits.ts";
import { operatorsOf, opIdOf, STANDARD_DOMAINS, versionsOf } from "../../src/schema/signature.ts";
import { rulesFor } from "../../src/simplify/rules/index.ts";
import { modelFromText } from "../support/index.ts";

const signatures = STANDARD_DOMAINS.flatMap((domain) =>
  operatorsOf(domain).map((name) => versionsOf(name, domain).at(-1)),
);

const hasRule = (signature) => Boolean(ruleSetOf(signature).shape ?? ruleSetOf(signature).facts);

test("inference has a shape rule for all but three operators of the standard domains", () => {
  expect(signatures.filter((signature) => !hasRule(signature)).map(({ opType }) => opType)).toEqual([
    "CastMap",
    "DictVectorizer",
    "Gradient",
  ]);
});

test("a namesake in another domain gets nothing from the tables of a standard operator", () => {
  const registry = new Registry();
  const served = signatures.filter((standard) => {
    const signature = { ...standard, domain: "other", id: opIdOf("other", standard.opType) };
    const node = new Node({ ...operatorOf(standard.opType, 1, "other"), signature }, [], []);
    const entries = [traitsOf(node), rulesFor(node), registry.bodiesOf(node.id), registry.decompositionsOf(node.id)];
    const { entries: entryRule, folds } = ruleSetOf(signature);
    return hasRule(signature) || entryRule || folds || entries.some((entry) => Object.keys(entry).length > 0);
  });
  expect(served.map(({ id }) => id)).toEqual([]);
});

test.each([
  ["reducing", ({ opType }) => opType.startsWith("Reduce")],
  ["pooling", ({ attributes }) => attributes.has("ceil_mode")],
  ["convolving", ({ attributes }) => attributes.has("kernel_shape") && attributes.has("group")],
  ["onSequences", ({ opType }) => opType.includes("Sequence") && opType !== "ReverseSequence"],
])("the trait %s agrees with the signatures", (trait, holds) => {
  expect(operatorsWith(trait).sort()).toEqual(
    signatures
      .filter(holds)
      .map(({ id }) => id)
      .sort(),
  );
});

test("only ONNX Runtime's own BeamSearch is called a decoding loop", async () => {
  const helpFor = async (domain) => {
    const header = `<ir_version: 10, opset_import: ["": 17, "${domain}": 1]>`;
    const model = await load(modelFromText(`${header} g (float[2] x) => (float[2] y) { y = ${domain}.BeamSearch(x) }`));
    return expand(model, { standard: true }).catch(({ findings }) => findings[0].help);
  };
  expect(await helpFor("com.microsoft")).toContain("decoding loop");
  expect(await helpFor("other")).toContain("--define");
});

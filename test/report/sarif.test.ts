import { expect, test } from "vitest";
import { CODE_GROUPS } from "../../src/diagnostics/code.ts";
import { checkSarif } from "../../src/report/check-sarif.ts";

const runOf = (findings, file = "a.onnx") => JSON.parse(checkSarif([{ file, status: "failed", findings }])).runs[0];
const fingerprintsOf = (...args) =>
  runOf(...args).results.map((result) => result.partialFingerprints.primaryLocationLineHash);
const FINDING = {
  code: "unknown-operator",
  severity: "error",
  message: "no Rleu",
  place: { path: ["main", "node 1"] },
};

test("every code is a rule with the texts that GitHub requires, within its limit of 1024 characters", () => {
  const codes = CODE_GROUPS.flatMap(({ meanings }) => Object.keys(meanings));
  const text = { text: expect.stringMatching(/^(?!Warning:|Note:).{10,1024}$/s) };
  expect(runOf(codes.map((code) => ({ ...FINDING, code }))).tool.driver.rules).toMatchObject(
    codes.map((id) => ({ id, shortDescription: text, fullDescription: text, help: text })),
  );
});

test("a fingerprint stays when the node moves, others join it or the path is spelled otherwise", () => {
  const moved = { ...FINDING, place: { path: ["main", "node 7"] }, count: 2 };
  expect(fingerprintsOf([{ ...FINDING, message: "other" }, moved], "./a.onnx")[1]).toBe(fingerprintsOf([FINDING])[0]);
});

test("no two results share a fingerprint", () => {
  const findings = [FINDING, FINDING, { ...FINDING, message: "no Tnah" }, { ...FINDING, code: "cycle" }];
  expect(new Set([...fingerprintsOf(findings), ...fingerprintsOf(findings, "b.onnx")]).size).toBe(8);
});

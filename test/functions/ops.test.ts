import { describe, expect, it } from "vitest";
import { functionOperators, operatorBody } from "../../src/index.ts";
import { LATEST_OPSET } from "../../src/schema/signature.ts";
import { cli, decodeText } from "../support/index.ts";

describe("operatorBody", () => {
  it.each(functionOperators())("writes $name as ONNX text at each of its versions", ({ name, domain, versions }) => {
    for (const opset of domain ? [LATEST_OPSET] : versions) {
      for (const literal of [false, true]) {
        const { text } = operatorBody(name, { opset, literal });
        const model = decodeText(`<ir_version: 10, opset_import: ["": ${opset}]> ${text}`);
        expect(model.irregularities).toEqual([]);
        expect(model.graph.nodeCount).toBeGreaterThan(0);
        expect(model.countOperators()).not.toHaveProperty(name);
      }
    }
  });
});

describe("onnx-fn ops", () => {
  it("lists the operators of an opset", () => {
    expect(cli(["ops"]).stdout).toMatch(/^Softplus +1, 22 +on request +corrected$/m);
    const { operators } = JSON.parse(cli(["ops", "--opset", "18", "--json"]).stdout) as {
      operators: { name: string }[];
    };
    expect(operators.filter(({ name }) => name === "Mish" || name === "Gelu")).toMatchObject([{ name: "Mish" }]);
  });

  it("shows the corrected body, or the documented one", () => {
    expect(cli(["ops", "softplus"]).stdout).toMatch(/corrected body at opset.*Relu/s);
    expect(cli(["ops", "softplus", "--literal"]).stdout).not.toContain("Relu");
  });

  it.each([
    [["Mush"], 2, "did you mean Mish?"],
    [["Mish", "--opset", "13"], 1, "from opset 18"],
    [["Mish", "--opset", "99"], 2, "from 1 to"],
    [["--literal"], 2, "name of an operator"],
  ])("explains why it cannot do %j", (words, status, reason) => {
    expect(cli(["ops", ...words])).toMatchObject({ status, stderr: expect.stringContaining(reason) });
  });
});

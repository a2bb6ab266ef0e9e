import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { fuse, load } from "../../src/index.ts";
import { cli, modelFromText, opTypesOf, scratchFolder } from "../support/index.ts";
import { expectSameInOnnxruntime, fuseGraph, fuseText, textOf } from "./support.ts";

const mishOf = (x: string, y: string): string =>
  `${y}_s = Softplus(${x}) ${y}_t = Tanh(${y}_s) ${y} = Mul(${x}, ${y}_t)`;

const BOTH = `(float[N, 4] x) => (float[N, 4] y) <float one = {1}> {
  ${mishOf("x", "m")} a = Abs(m) d = Add(a, one) y = Div(m, d) }`;

describe("fuse", () => {
  it("narrows the operators with ops and keep", async () => {
    expect((await fuseGraph(BOTH, 18, { ops: ["mish"] })).opTypes).toEqual(["Mish", "Abs", "Add", "Div"]);
    expect((await fuseGraph(BOTH, 18, { keep: ["Mish"] })).opTypes).toEqual(["Softplus", "Tanh", "Mul", "Softsign"]);
  });

  it("says what a higher opset would add, and fuses it at that opset", async () => {
    const low = await fuseGraph(BOTH, 13);
    expect(low.after.opset).toBe(13);
    expect(low.atHigherOpset).toEqual([{ operator: "Mish", opset: 18, count: 1 }]);
    const raised = await fuseGraph(BOTH, 13, { opset: 18 });
    expect([raised.after.opset, ...raised.opTypes]).toEqual([18, "Mish", "Softsign"]);
    await expectSameInOnnxruntime(raised);
  });

  it("makes only what a target runs, within its limits", async () => {
    const operators = ["Softplus", "Tanh", "Mul", "Softsign"];
    const fused = await fuseGraph(BOTH, 22, { target: { name: "tiny", opset: { max: 19 }, irVersion: 9, operators } });
    expect(fused.opTypes).toEqual(operators);
    expect(fused.after).toMatchObject({ opset: 19, irVersion: 9 });
    expect(fused.findings).toMatchObject([{ code: "target-lacks" }]);
  });

  it("works in subgraphs, and in functions whose types are unknown", async () => {
    const fused = await fuseText(`<ir_version: 10, opset_import: ["": 18, "local": 1]>
      g (float[4] x, bool c) => (float[4] y) {
        y = If(c) <then_branch = a () => (float[4] p) { ${mishOf("x", "p")} },
          else_branch = b () => (float[4] q) { q = local.Smooth(x) }> }
      <domain: "local", opset_import: ["": 18]> Smooth (u) => (v) { ${mishOf("u", "v")} }`);
    expect(fused.after.operators).toEqual({ If: 1, Mish: 2, "local.Smooth": 1 });
    await expectSameInOnnxruntime(fused);
  });

  it("verifies once for 20,000 matches on one value", async () => {
    const names = Array.from({ length: 20_000 }, (_, i) => `y${i}`);
    const nodes = names.map((name) => mishOf("x", name)).join(" ");
    const model = await load(modelFromText(textOf(`(float[4] x) => (float[4] y) { ${nodes} y = Sum(${names}) }`)));
    const { fused, verification } = await fuse(model);
    expect(fused).toEqual([{ operator: "Mish", count: names.length }]);
    expect(verification?.distinct).toBe(1);
  });
});

describe("onnx-fn fuse", () => {
  function saved(opset: number): string {
    const path = join(scratchFolder(), "model.onnx");
    writeFileSync(path, modelFromText(textOf(BOTH, opset)));
    return path;
  }

  it("writes NAME.fused.onnx and sums up", () => {
    const path = saved(13);
    const { status, stdout } = cli(["fuse", path]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/Fused\n +1 +Softsign\n.*Verified.*1 +Mish +with --opset 18/s);
    expect(opTypesOf(readFileSync(path.replace(".onnx", ".fused.onnx")))).toContain("Softsign");
  });

  it("explains as JSON in a dry run", () => {
    const path = saved(13);
    const result = JSON.parse(cli(["fuse", path, "--dry-run", "--explain", "--json"]).stdout);
    expect(result).toMatchObject({ fused: [{ operator: "Softsign", count: 1 }], findings: [{ code: "needs-opset" }] });
    expect(existsSync(path.replace(".onnx", ".fused.onnx"))).toBe(false);
  });
});

import { expect, test } from "vitest";
import { expand, load, save } from "../../src/index.ts";
import { modelFromObject, modelFromText, objectFromModel } from "../support/index.ts";

test("the nodes of a body keep the pipeline stage, and the shardings of the tensors that they touch", async () => {
  const object = objectFromModel(
    modelFromText('<ir_version: 11, opset_import: ["": 18]> g (float[4] x) => (float[4] y) { y = Mish(x) }'),
  );
  const shardingSpec = [
    { tensorName: "x", device: [0, 1] },
    { tensorName: "y", device: [2, 3] },
  ];
  object.graph.node[0].deviceConfigurations = [{ configurationId: "four", pipelineStage: 2, shardingSpec }];
  const { model } = await expand(await load(modelFromObject(object)));
  const { node: nodes } = objectFromModel(await save(model)).graph;
  const placed = (specs) => [{ configurationId: "four", pipelineStage: 2, shardingSpec: specs }];
  expect(nodes.map(({ opType, deviceConfigurations }) => [opType, deviceConfigurations])).toEqual([
    ["Softplus", placed([shardingSpec[0]])],
    ["Tanh", placed([])],
    ["Mul", placed(shardingSpec)],
  ]);
});

import { evaluateModel } from "../evaluate/interpreter.ts";
import type { Model } from "../graph/model.ts";
import { Node, operatorOf } from "../graph/node.ts";
import { Value } from "../graph/value.ts";
import { LATEST_OPSET } from "../schema/signature.ts";
import type { ElementType } from "../tensor/element-type.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { tensorType } from "../tensor/value-type.ts";
import { emptyLike } from "./cut.ts";
import { sampleTensor } from "./recording.ts";
import type { Trial } from "./session.ts";

// Models of one operator, which ask a runtime about the file and not about its nodes.

function filled(model: Model, opType: string, data: Tensor, width: number): Trial {
  const { inputs, outputs, initializers } = model.graph;
  const declared = tensorType(data.type, data.shape);
  const operator = operatorOf(opType, Math.min(LATEST_OPSET, model.opset));
  for (let i = 0; i < width; i++) {
    inputs.push(Object.assign(new Value(`input${i}`), { declared, isInput: true }));
    outputs.push(Object.assign(new Value(`output${i}`), { declared }));
    model.graph.insert(new Node(operator, [inputs[i], ...initializers], [outputs[i]]));
  }
  const expected = evaluateModel(model, new Map(inputs.map((input) => [input, data])));
  return { model, inputs: Object.fromEntries(inputs.map(({ name }) => [name, data])), expected, isWhole: false };
}

/** As many nodes side by side as `width`. */
export const probeOf = (versions: Pick<Model, "irVersion" | "imports">, opType: string, width = 1): Trial =>
  filled(emptyLike(versions), opType, sampleTensor("float32", [1, 2, 3, 4]), width);

/** The product of an input and a weight from one of the model's data files. */
export function weightProbeOf(original: Model, initializer: StoredTensor, isEmbedded: boolean): Trial {
  const model = Object.assign(emptyLike(original), { mustEmbedData: isEmbedded });
  model.externalTensors.push(initializer);
  model.graph.initializers.push(Object.assign(new Value("weight"), { initializer }));
  return filled(model, "Mul", sampleTensor(initializer.type as ElementType, initializer.shape), 1);
}

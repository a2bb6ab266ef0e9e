import { bindInputs } from "../evaluate/feeds.ts";
import { evaluateModel } from "../evaluate/interpreter.ts";
import type { Datum } from "../tensor/tensor.ts";
import { contentsOf, type OnnxModel } from "./model.ts";

/** Something that runs models. */
export interface Engine {
  readonly name: string;
  /** Takes inputs and gives outputs by name. */
  run(model: OnnxModel, inputs: Record<string, Datum>): Promise<Record<string, Datum>>;
}

export function builtinEngine(seed?: number): Engine {
  return {
    name: "builtin",
    async run(handle, inputs) {
      const model = contentsOf(handle);
      const outputs = evaluateModel(model, bindInputs(model, inputs), { seed });
      return Object.fromEntries(model.graph.outputs.map(({ name }, i) => [name, outputs[i]]));
    },
  };
}

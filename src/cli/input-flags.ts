import { type Command, InvalidArgumentError } from "commander";
import type { InputOptions } from "../node/index.ts";

export interface InputFlags {
  readonly shape?: InputOptions["shapes"];
  readonly dim?: InputOptions["dims"];
  readonly freezeWeights?: boolean;
}

/** Splits at the last `=`, since a name may hold one. The sizes may stand in brackets, as `inspect` prints them. */
function namedSizes(text: string, example: string): [name: string, sizes: number[]] {
  const [, name, list] = /^(.+)=\s*[[(]?([\d\s,x]*)[\])]?\s*$/s.exec(text) ?? [];
  const sizes = list?.trim() ? list.replace(/,\s*$/, "").split(/[,x]/) : [];
  if (name === undefined || !sizes.every((size) => /^\s*\d{1,15}\s*$/.test(size)))
    throw new InvalidArgumentError(`Expected a name and whole numbers, such as ${example}.`);
  return [name, sizes.map(Number)];
}

export function addShape(text: string, earlier: InputFlags["shape"] = {}): InputFlags["shape"] {
  const [name, sizes] = namedSizes(text, "image=1,3,224,224");
  return { ...earlier, [name]: sizes };
}

export function addDim(text: string, earlier: InputFlags["dim"] = {}): InputFlags["dim"] {
  const [name, sizes] = namedSizes(text, "batch=1");
  if (sizes.length !== 1) throw new InvalidArgumentError("Expected one size, such as batch=1.");
  return { ...earlier, [name]: sizes[0] };
}

export const withInputFlags = (command: Command): Command =>
  command
    .optionsGroup("Fixing the inputs:")
    .option("--shape <name=sizes>", "fix the shape of an input, as in image=1,3,224,224; repeatable", addShape)
    .option("--dim <name=size>", "fix a named size of the inputs, as in batch=1; repeatable", addDim)
    .option("--freeze-weights", "treat weights that are also listed as inputs as constants")
    .optionsGroup("Options:");

export const inputOptionsOf = ({ shape, dim, freezeWeights }: InputFlags): InputOptions => ({
  shapes: shape,
  dims: dim,
  freezeWeights,
});

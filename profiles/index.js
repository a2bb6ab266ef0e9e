// Every JSON file in this folder is a built-in profile. The build ships these texts in place of this module.
import { readdirSync, readFileSync } from "node:fs";

const folder = new URL(".", import.meta.url);

function textsOf(name) {
  const { $schema, releases, ...main } = JSON.parse(readFileSync(new URL(`${name}.json`, folder), "utf8"));
  return { main: () => JSON.stringify(main), releases: () => JSON.stringify(releases ?? null) };
}

const names = readdirSync(folder)
  .filter((file) => file.endsWith(".json") && !file.endsWith(".schema.json"))
  .map((file) => file.slice(0, -".json".length));

export const PROFILE_TEXTS = Object.fromEntries(names.sort().map((name) => [name, textsOf(name)]));

export const DEFAULT_NAME = "onnxruntime";

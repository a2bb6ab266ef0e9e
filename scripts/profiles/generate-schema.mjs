// Writes profiles/profile.schema.json from the definition in src/targets/profile-schema.ts.
import { execSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const OUTPUT = "profiles/profile.schema.json";
const contents = `
  import { toJsonSchema } from "@valibot/to-json-schema";
  import * as schemas from "./src/targets/profile-schema.ts";
  const parts = ["attributeTest", "valueTest", "nodeTest", "support"];
  const definitions = Object.fromEntries(parts.map((name) => [name, schemas[name + "Schema"]()]));
  export default toJsonSchema(schemas.profileSchema(), { definitions });`;

const [{ text }] = buildSync({
  stdin: { contents, resolveDir: "." },
  bundle: true,
  format: "esm",
  write: false,
}).outputFiles;
const { default: schema } = await import(`data:text/javascript,${encodeURIComponent(text)}`);
writeFileSync(OUTPUT, JSON.stringify(schema));
execSync(`npx biome format --write ${OUTPUT}`);

// Writes profiles/profile.schema.json from the definition in src/targets/profile-schema.ts.
import { execSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const OUTPUT = "profiles/profile.schema.json";

// Node.js 20 cannot import TypeScript.
const built = buildSync({
  entryPoints: ["scripts/profiles/json-schema.ts"],
  bundle: true,
  format: "esm",
  write: false,
});
const { profileJsonSchema } = await import(`data:text/javascript,${encodeURIComponent(built.outputFiles[0].text)}`);
writeFileSync(OUTPUT, JSON.stringify(profileJsonSchema()));
execSync(`npx biome format --write ${OUTPUT}`);

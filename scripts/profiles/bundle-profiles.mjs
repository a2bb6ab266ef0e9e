// Two esbuild plugins, each of which takes the place of profiles/index.js in a bundle.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { DEFAULT_NAME, PROFILE_TEXTS } from "../../profiles/index.js";

/** `codeFor` gives the expression that yields one text. */
function profilesPlugin(codeFor) {
  return {
    name: "profiles",
    setup(bundler) {
      bundler.onLoad({ filter: /[\\/]profiles[\\/]index\.js$/ }, () => {
        const entries = Object.entries(PROFILE_TEXTS).map(([name, texts]) => {
          const parts = Object.entries(texts).map(
            ([part, text]) => `${part}: () => ${codeFor(`${name}.${part}`, text())}`,
          );
          return `${JSON.stringify(name)}: { ${parts.join(", ")} }`;
        });
        const contents = `
          export const DEFAULT_NAME = ${JSON.stringify(DEFAULT_NAME)};
          export const PROFILE_TEXTS = { ${entries.join(",\n")} };`;
        return { contents };
      });
      // As an external package, all of valibot would load with the library. In the bundle, only what we use is left.
      bundler.onResolve({ filter: /^valibot$/ }, () => ({ path: fileURLToPath(import.meta.resolve("valibot")) }));
    },
  };
}

/** The library also runs in browsers, so it holds the texts. */
export const inlineProfiles = profilesPlugin((_, text) => JSON.stringify(text));

/** The command line reads its whole bundle at each start, so its profiles are files beside it. */
export function profilesAsFiles() {
  rmSync("dist/profiles", { recursive: true, force: true });
  mkdirSync("dist/profiles", { recursive: true });
  return profilesPlugin((name, text) => {
    if (text === "null") return JSON.stringify(text);
    writeFileSync(`dist/profiles/${name}.json`, text);
    return `require("node:fs").readFileSync(require("node:path").join(__filename, "../profiles/${name}.json"), "utf8")`;
  });
}

import { fileURLToPath } from "node:url";
import { DEFAULT_NAME, PROFILE_TEXTS } from "../../profiles/index.js";

const entries = Object.entries(PROFILE_TEXTS).map(
  ([name, { main, releases }]) =>
    `${JSON.stringify(name)}: { main: () => ${JSON.stringify(main())}, releases: () => ${JSON.stringify(releases())} }`,
);

/** An esbuild plugin. It puts the built-in profiles into a bundle, with the few parts of valibot that we use. */
export const bundleProfiles = {
  name: "bundle-profiles",
  setup(bundler) {
    bundler.onLoad({ filter: /[\\/]profiles[\\/]index\.js$/ }, () => ({
      contents: `export const DEFAULT_NAME = ${JSON.stringify(DEFAULT_NAME)};
        export const PROFILE_TEXTS = { ${entries.join(",\n")} };`,
    }));
    bundler.onResolve({ filter: /^valibot$/ }, () => ({ path: fileURLToPath(import.meta.resolve("valibot")) }));
  },
};

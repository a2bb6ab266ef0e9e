// Bundles the command line into one file, for a fast start.
import { build } from "esbuild";

await build({
  entryPoints: ["src/cli/main.ts"],
  outfile: "dist/cli.cjs",
  bundle: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  external: ["onnxruntime-node", "onnxruntime-web", "long"],
  logLevel: "warning",
});

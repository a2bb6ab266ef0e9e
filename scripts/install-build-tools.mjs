// `npm install -g git+URL`, which pre-commit uses, passes -g on to its preparation of the clone, and so leaves the
// clone without the tools that build it.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

if (!existsSync("node_modules/esbuild"))
  execSync("npm ci --global=false --include=dev --ignore-scripts --no-audit --no-fund", { stdio: "inherit" });

// Compiles assembly/ to WebAssembly and prints the bytes as a TypeScript module.
import { fileURLToPath } from "node:url";
import asc from "assemblyscript/asc";

const baseDir = fileURLToPath(new URL("../assembly", import.meta.url));
const flags = [
  "--optimizeLevel",
  "3",
  "--runtime",
  "stub",
  "--enable",
  "simd",
  "--noAssert",
  "--importMemory",
  "--noExportMemory",
];
let binary;
const { error, stderr } = await asc.main(["index.ts", "--baseDir", baseDir, "--outFile", "binary", ...flags], {
  writeFile(_name, bytes) {
    binary = bytes;
  },
});
if (error) throw new Error(stderr.toString());

console.log(`// Generated from assembly/ by \`npm run generate:simd\`. Do not edit.
export const ROUTINES_BASE64 =
  "${Buffer.from(binary).toString("base64")}";`);

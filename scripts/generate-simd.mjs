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
  "--maximumMemory",
  "65536",
];
let binary;
const { error, stderr } = await asc.main(["index.ts", "--baseDir", baseDir, "--outFile", "binary", ...flags], {
  writeFile(_name, bytes) {
    binary = bytes;
  },
});
if (error) throw new Error(stderr.toString());

const memoryImport = "\x03env\x06memory\x02";
const flagsAt = Buffer.from(binary).indexOf(memoryImport) + memoryImport.length;

console.log(`// Generated from assembly/ by \`npm run generate:simd\`. Do not edit.

/** The byte that says whether the imported memory is shared. */
export const MEMORY_FLAGS_AT = ${flagsAt};

export const ROUTINES_BASE64 =
  "${Buffer.from(binary).toString("base64")}";`);

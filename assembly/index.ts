// The evaluator's inner loops, in AssemblyScript. `npm run generate:simd` compiles them.
// src/evaluate/simd/ lays out the memory. Every pointer here is a byte address in it, and every table of offsets and
// every step counts elements. The whole memory is the caller's, so nothing here may need static data, as a string, an
// array or an arrow function does.
export { activateAll } from "./activations";
export { combineBlock, standardizeBlock } from "./elementwise";
export { filterBlocks } from "./interpolation";
export { packPanels32, packPanels64, spreadRows } from "./panels";
export { poolAverages, poolMaxima } from "./pooling";
export { multiplyRow32, multiplyRow64, multiplyStrip } from "./product";

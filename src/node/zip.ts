// To be imported dynamically: fflate builds its tables as it loads, which would delay every command.
// Naming the two functions here keeps the rest of it out of the bundle.
// The entry for browsers has the same functions, and does not load worker_threads.
export { unzipSync, zipSync } from "fflate/browser";

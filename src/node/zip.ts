// To be imported dynamically: fflate builds its tables as it loads, which would delay every command.
// Naming the two functions here keeps the rest of it out of the bundle.
export { unzipSync, zipSync } from "fflate";

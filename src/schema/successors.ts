/** What the standard puts in the place of each operator that it has deprecated for good. */
export const SUCCESSORS: Readonly<Record<string, string | undefined>> = {
  Upsample: "Resize",
  Scatter: "ScatterElements",
  TreeEnsembleClassifier: "TreeEnsemble",
  TreeEnsembleRegressor: "TreeEnsemble",
};

/** Each file in cases/ exports a list of cases. */
export const tables = Object.entries(import.meta.glob("./cases/*.ts", { eager: true, import: "default" })).map(
  ([path, cases]) => [path, cases.map((entry) => (typeof entry === "string" ? [entry, {}] : entry))],
);

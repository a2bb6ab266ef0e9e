import type { Adapter } from "./adapter.ts";
import { axisAdapters } from "./axes.ts";
import { controlAdapters } from "./control.ts";
import { elementwiseAdapters } from "./elementwise.ts";
import { indexingAdapters } from "./indexing.ts";
import { layerAdapters } from "./layers.ts";
import { layoutAdapters } from "./layout.ts";
import { legacyAdapters } from "./legacy.ts";
import { padAdapters } from "./pad.ts";
import { quantizationAdapters } from "./quantization.ts";
import { recentAdapters } from "./recent.ts";
import { resizeAdapters } from "./resize.ts";
import { windowAdapters } from "./windows.ts";

export const allAdapters = (): Adapter[] => [
  ...axisAdapters(),
  ...elementwiseAdapters(),
  ...layoutAdapters(),
  ...controlAdapters(),
  ...indexingAdapters(),
  ...layerAdapters(),
  ...legacyAdapters(),
  ...windowAdapters(),
  ...padAdapters(),
  ...quantizationAdapters(),
  ...recentAdapters(),
  ...resizeAdapters(),
];

/** The adapters of one operator, oldest first. */
export const adaptersOf = (opType: string): Adapter[] =>
  allAdapters()
    .filter(({ operators }) => operators.includes(opType))
    .sort((a, b) => a.boundary - b.boundary);

// Each job is a command line in which a model's name stands for its path. `--define` takes the definitions that lie
// beside the model, and `--runner` takes runner.sh.

export const JOBS = [
  "expand transformer",
  "expand transformer-large",
  "expand transformer-deep",
  "expand transformer --opset 13",
  "expand transformer-deep --opset 13",
  "expand transformer-13 --opset 23",
  "expand transformer-deep-13 --opset 23",
  "expand transformer --target tensorrt-8.6",
  "expand transformer-deep --target tensorrt-8.6",
  "expand calls",
  "expand nested",
  "expand fan",
  "expand constant-weights",
  "expand float-data",
  "expand chain-100k",
  "expand chain-100k --opset 13",
  "fuse transformer-13 --opset 23",
  "fuse transformer-large-13 --opset 23",
  "fuse transformer-deep-13 --opset 23",
  "fuse fan-spelled",
  "fuse chain-100k-spelled",
  "check transformer",
  "check transformer-deep",
  "check transformer-deep --target onnxruntime",
  "check calls",
  "check nested",
  "check fan",
  "check constant-weights",
  "check float-data",
  "check chain-100k",
  "check folder",
  "verify transformer transformer-13",
  "verify transformer-large transformer-large-13",
  "verify transformer-deep transformer-deep-13",
  "verify chain-100k chain-100k-spelled",
  "run transformer",
  "run transformer-large",
  "inspect transformer-large",
  "simplify traced --shape x=1,32,8,8",
  "simplify traced-large --shape x=1,512,8,8",
  "simplify traced-deep --shape x=1,4,8,8",
  "expand decoder --standard",
  "expand transformer --target bench/core.json",
  "expand transformer-deep --target bench/core.json",
  "expand recurrent --target bench/core.json",
  "expand custom --define",
  "fuse custom-spelled --define",
  "expand transformer --runner",
];

export const hasPeer = (job) => JOBS.includes(job) && !/--target|--standard|--define|--runner|inspect/.test(job);

/** The peers would need more memory or time than is reasonable. */
export const LARGE_JOBS = ["expand decoder-4gb --standard"];

/** These need 25 GB of disk. */
export const HUGE_JOBS = ["chain-1m", "external-8gib"].flatMap((name) => [
  `expand ${name}`,
  `fuse ${name}-spelled`,
  `check ${name}`,
  `verify ${name} ${name}-spelled`,
]);

/** These also run on a tenth of their model. */
export const GROWING_JOBS = [
  "expand chain-100k",
  "fuse chain-100k-spelled",
  "simplify traced-deep --shape x=1,4,8,8",
  "simplify traced-large --shape x=1,512,8,8",
  "expand decoder --standard",
  "expand transformer-deep --target bench/core.json",
  "expand recurrent --target bench/core.json",
  "expand custom --define",
  "fuse custom-spelled --define",
  "expand transformer-200 --runner",
];

export const PAGE_JOBS = ["page transformer", "page transformer-large", "page transformer-deep"];

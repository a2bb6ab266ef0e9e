export interface Progress {
  /** What is being done, such as "writing" or "comparing weights". */
  readonly task: string;
  readonly done: number;
  readonly total: number;
}

export type OnProgress = (progress: Progress) => void;

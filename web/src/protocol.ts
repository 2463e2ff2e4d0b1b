// What `surecut.bridge.Session` takes and returns.

export type Value = number | string | boolean | string[];
export type Settings = Record<string, Value>;
export type Progress = { label: string; fraction: number | null };
export type Grid = { header: string[]; rows: string[][] };

export type Control = {
  key: string;
  label: string;
  help: string;
  advanced: boolean;
  /** It says how the files are read, whatever the job. */
  reading?: boolean;
} & (
  | { type: "number"; value: number; min: number; max: number; step: number }
  | { type: "choice"; value: string; options: [value: string, label: string][] }
  | { type: "switch"; value: boolean }
  | {
      type: "names";
      value: string[];
      options: string[];
      many: boolean;
      blank: string;
      numeric?: boolean;
    }
  | { type: "classes"; value: string[]; options: string[] }
);

export type Output = { key: string; label: string; filename: string };

/** How another table meets a result: between which of its files, and perhaps with its own rule. */
export type Sequel = {
  label: string;
  before: number[];
  after: number[];
  withRule: boolean;
  /** The result began from a saved state, which its own is to replace. */
  resumed: boolean;
  sameJob: boolean;
};

export type Result = {
  job: string;
  source: string;
  /** How the names of its downloads begin. */
  stem: string;
  headline: string;
  tone: "good" | "caution" | "void" | "alarm";
  values: Record<string, unknown>;
  figures: { label: string; text: string; help: string }[];
  remarks: { code: string; message: string; severity: string; setting: string | null }[];
  origin: [label: string, text: string][];
  assumptions: string[];
  details: (Grid & { title: string; caption: string; unfolded: boolean })[];
  outputs: Output[];
  sequel: Sequel | null;
  askable: [column: string, example: string][];
  command: string;
  python: string;
};

/** With `answers`, it is a question, and each answer is a value for `setting`. */
export type Problem = {
  message: string;
  command?: string;
  setting?: string | null;
  answers?: { value: Value; label: string; hint?: string }[];
};

export type Reply = {
  job: string;
  jobs: [name: string, title: string][];
  files: { summary: string; role?: string | null; preview?: Grid }[];
  controls: Control[];
  result?: Result;
  problem?: Problem;
};

export type Chart = { title: string; caption: string; wide: boolean; spec: object };
export type RowFilter = {
  column: string;
  text: string;
  flags: string[];
  page: number;
  band: number;
};
export type Rows = Grid & {
  columns: string[];
  flags: [name: string, label: string][];
  matching: number;
  page: number;
  pages: number;
  band: number;
  bands: number;
};

type Order = { files: number[]; job: string | null; settings: Settings };

export type Calls = {
  admit: [{ name: string; size: number }, Problem | null];
  open: [{ id: number; name: string }, null];
  survey: [Order, Reply];
  run: [Order, Reply];
  charts: [{ shareable: boolean }, Chart[]];
  rows: [RowFilter, Rows];
  output: [{ key: string }, Blob];
  report: [{ drawings: string[] }, Blob];
  ask: [{ row: Record<string, string> }, string];
};

/** A new wish interrupts these calls. Only Cancel interrupts a download. */
export const PREEMPTED = ["open", "survey", "run", "rows"];

export type Outcome = { value: unknown } | { error: string } | { interrupted: true };

export type Sample = {
  key: string;
  job: string;
  jobTitle: string;
  title: string;
  blurb: string;
  origin: "real" | "synthetic";
  credit: string;
  files: string[];
  settings: Settings;
};

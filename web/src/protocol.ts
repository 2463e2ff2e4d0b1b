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
  blamed: boolean;
} & (
  | { type: "number"; value: number; min: number; max: number; step: number }
  | { type: "choice"; value: string; options: [value: string, label: string][] }
  | { type: "switch"; value: boolean }
  | { type: "names"; value: string[]; options: string[]; many: boolean; blank?: string }
);

export type Result = {
  job: string;
  source: string;
  headline: string;
  tone: "good" | "caution" | "void" | "alarm";
  values: Record<string, unknown>;
  figures: { label: string; text: string; help: string }[];
  remarks: { code: string; message: string; severity: "note" | "caution" | "void" }[];
  origin: [label: string, text: string][];
  assumptions: string[];
  details: (Grid & { title: string; caption: string })[];
  outputs: { key: string; label: string; filename: string }[];
  applies: boolean;
  askable: string[];
  command: string;
  python: string;
};

/** With `answers`, it is a question, and each answer is a value for `setting`. */
export type Problem = {
  message: string;
  command?: string;
  setting?: string;
  answers?: [value: Value, label: string][];
};

export type Reply = {
  job: string;
  jobs: [name: string, title: string][];
  files: { summary: string; preview?: Grid }[];
  controls: Control[];
  result?: Result;
  problem?: Problem;
};

export type Chart = { title: string; caption: string; wide: boolean; spec: object };
export type RowFilter = { column: string; text: string; page: number };
export type Rows = Grid & { flags: string[]; matching: number; page: number; pages: number };

export type Calls = {
  admit: [{ name: string; size: number }, Problem | null];
  open: [{ id: number; name: string }, null];
  run: [{ files: number[]; job: string | null; settings: Settings }, Reply];
  charts: [{ shareable: boolean }, Chart[]];
  rows: [RowFilter, Rows];
  output: [{ key: string }, Blob];
  report: [{ drawings: string[] }, Blob];
  ask: [{ row: Record<string, string> }, Grid];
};

export type Outcome = { value: unknown } | { error: string } | { interrupted: true };

export type Sample = {
  key: string;
  job: string;
  title: string;
  blurb: string;
  origin: "real" | "synthetic";
  credit: string;
  files: string[];
  settings: Settings;
};

// What the user has asked for. A wish is never changed, so a result can point to the one it answers.
import type { Sample, Settings } from "./protocol";

export type Source = { id: number; name: string; content: () => Promise<Blob> };

export type Wish = {
  /** Their order gives them their roles. */
  files: Source[];
  /** The job that the user chose. Without one, or if it cannot take the files, Python proposes. */
  job: string | null;
  /** By job, so that no job's settings steer another. Those under `READING` serve them all. */
  settings: Record<string, Settings>;
  /** The setting that was changed last, beside which a problem is shown. */
  touched?: string;
  sample?: Sample;
};

export const READING = "";
export const NOTHING: Wish = { files: [], job: null, settings: {} };

export const settingsFor = ({ settings }: Wish, job: string): Settings => ({
  ...settings[READING],
  ...settings[job],
});

let nextId = 0;

export const source = (name: string, content: Source["content"]): Source => ({
  id: nextId++,
  name,
  content,
});

/** Files picked together, in the order of their names: week 2 before week 10. */
export const fromFiles = (files: Iterable<File>) =>
  [...files]
    .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))
    .map((file) => source(file.name, async () => file));

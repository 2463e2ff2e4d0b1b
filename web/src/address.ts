// A sample's address holds its job and every setting. The user's own files leave no trace there.
import type { Settings, Value } from "./protocol";
import { findSample } from "./samples";
import { READING, type Wish } from "./wish";

const READ = "read.";

export function addressOf({ sample, job, settings }: Wish): string {
  if (!sample || !job) return location.pathname + location.search;
  const query = new URLSearchParams({ sample: sample.key });
  if (job !== sample.job) query.set("job", job);
  for (const [key, value] of Object.entries(settings[job] ?? {})) {
    if (job !== sample.job || value !== sample.settings[key]) query.set(key, written(value));
  }
  for (const [key, value] of Object.entries(settings[READING] ?? {})) {
    query.set(READ + key, written(value));
  }
  return `#${query}`;
}

export function readAddress() {
  const query = new URLSearchParams(location.hash.slice(1));
  const sample = findSample(query.get("sample"));
  if (!sample) return null;
  const job = query.get("job") ?? sample.job;
  const own: Settings = job === sample.job ? { ...sample.settings } : {};
  const reading: Settings = {};
  for (const [key, text] of query) {
    if (key.startsWith(READ)) reading[key.slice(READ.length)] = parsed(text);
    else if (key !== "sample" && key !== "job") own[key] = parsed(text);
  }
  return {
    sample,
    job,
    settings: { [sample.job]: sample.settings, [job]: own, [READING]: reading },
  };
}

const written = (value: Value) => (typeof value === "string" ? value : JSON.stringify(value));

function parsed(text: string): Value {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

// Settings and the chosen sample in the address. Names from the user's data never go there.
import type { Settings, Value } from "./protocol";
import { findSample } from "./samples";
import type { Wish } from "./store";

export function addressOf({ sample, job, settings }: Wish): string {
  const query = new URLSearchParams();
  if (sample) query.set("sample", sample.key);
  if (job && job !== sample?.job) query.set("job", job);
  for (const [key, value] of Object.entries(settings)) {
    if (!Array.isArray(value) && value !== sample?.settings[key]) query.set(key, String(value));
  }
  return query.size ? `#${query}` : location.pathname + location.search;
}

export function readAddress() {
  const query = new URLSearchParams(location.hash.slice(1));
  const sample = findSample(query.get("sample"));
  const settings: Settings = { ...sample?.settings };
  for (const [key, text] of query) {
    if (key !== "sample" && key !== "job") settings[key] = typed(text);
  }
  return { sample, job: query.get("job") ?? sample?.job ?? null, settings };
}

function typed(text: string): Value {
  if (text === "true" || text === "false") return text === "true";
  return text !== "" && Number.isFinite(Number(text)) ? Number(text) : text;
}

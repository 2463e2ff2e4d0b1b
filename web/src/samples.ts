import type { Chart, Reply, Sample } from "./protocol";

type Family = { title: string; expects: string[]; manual: string; samples: Sample[] };

export const families: Family[] = JSON.parse(document.getElementById("jobs")?.textContent ?? "[]");

export const findSample = (key: string | null) =>
  families.flatMap((family) => family.samples).find((sample) => sample.key === key);

async function fetchSample(name: string): Promise<Response> {
  const response = await fetch(new URL(`samples/${name}`, import.meta.url));
  if (!response.ok) throw new Error(`The sample ${name} could not be loaded. Reload the page.`);
  return response;
}

export const sampleContent = async (name: string) => (await fetchSample(name)).blob();

/** The sample's first result, as the core computed it during the build. */
export const samplePreview = async (sample: Sample): Promise<{ reply: Reply; charts: Chart[] }> =>
  (await fetchSample(`${sample.key}.json`)).json();

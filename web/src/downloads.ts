import { signal } from "@preact/signals";
import type { Output } from "./protocol";
import { call, inTurn } from "./python";
import { busy, cancels, complain, recall, type Shown, shown, wish } from "./store";

export const preparing = signal(false);

export function save(filename: string, content: Blob) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = filename;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function contentOf(from: Shown, { key }: Output): Promise<Blob> {
  await recall(from);
  if (key !== "report") return call("output", { key });
  const { toSvg } = await import("./drawing");
  const charts = await call("charts", { shareable: true });
  return call("report", { drawings: await Promise.all(charts.map((chart) => toSvg(chart.spec))) });
}

export const produce = (from: Shown, output: Output) => inTurn(() => contentOf(from, output));

/** Asked for while a run is going, it is that run's file, or none if the run gives no result. */
export async function download(key: string) {
  if (preparing.value) return;
  const [pending, clicked, before] = [busy.value && wish.value, shown.value, cancels];
  preparing.value = true;
  await inTurn(async () => {
    const from = pending ? shown.value : clicked;
    const output = from?.result.outputs.find((each) => each.key === key);
    if (!from || !output || (pending && from.wish !== pending) || cancels > before) return;
    const content = await contentOf(from, output);
    if (cancels === before) save(output.filename, content);
  }).catch(complain);
  preparing.value = false;
}

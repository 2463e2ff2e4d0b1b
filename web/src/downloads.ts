import { signal } from "@preact/signals";
import { call, inTurn } from "./python";
import { complain } from "./store";

export const preparing = signal(false);

export function save(filename: string, content: Blob) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = filename;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function download(filename: string, make: () => Promise<Blob>) {
  preparing.value = true;
  await inTurn(make).then((content) => save(filename, content), complain);
  preparing.value = false;
}

export const downloadOutput = (key: string, filename: string) =>
  download(filename, () => call("output", { key }));

export const downloadReport = () =>
  download("report.html", async () => {
    const { toSvg } = await import("./drawing");
    const charts = await call("charts", { shareable: true });
    const drawings = await Promise.all(charts.map((chart) => toSvg(chart.spec)));
    return call("report", { drawings });
  });

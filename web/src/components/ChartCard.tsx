import { signal } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { save } from "../downloads";
import type { Drawing } from "../drawing";
import type { Chart } from "../protocol";
import { complain } from "../store";

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const dark = signal(darkScheme.matches);
darkScheme.onchange = () => {
  dark.value = darkScheme.matches;
};

async function saveAs(format: "svg" | "png", { title, spec }: Chart, stem: string) {
  const { toPng, toSvg } = await import("../drawing");
  const titled = { ...spec, title };
  const content = format === "png" ? await toPng(titled) : new Blob([await toSvg(titled)]);
  save(`${stem}_${title.toLowerCase().replace(/\W+/g, "-")}.${format}`, content);
}

export function ChartCard({ chart, stem }: { chart: Chart; stem: string }) {
  const host = useRef<HTMLDivElement>(null);
  const [drawing, setDrawing] = useState<Drawing | null>(null);
  const [width, setWidth] = useState(0);
  const isDark = dark.value;

  useLayoutEffect(() => {
    const element = host.current as HTMLDivElement;
    const measure = () => setWidth(element.clientWidth);
    measure();
    // Drawing changes the height, and a change within the observer's own callback is an error.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(element);
    import("../drawing").then(({ Drawing }) => setDrawing(new Drawing(element)), complain);
    return () => observer.disconnect();
  }, []);
  useEffect(() => () => drawing?.close(), [drawing]);
  useLayoutEffect(() => {
    if (width > 0) drawing?.draw(chart.spec, width, isDark).catch(complain);
  }, [drawing, chart, width, isDark]);

  return (
    <figure class={chart.wide ? "chart wide" : "chart"}>
      <figcaption>
        <h2>{chart.title}</h2>
        {(["svg", "png"] as const).map((format) => (
          <button
            type="button"
            class="quiet"
            key={format}
            aria-label={`Save ${chart.title} as ${format.toUpperCase()}`}
            onClick={(event) => event.detail < 2 && saveAs(format, chart, stem).catch(complain)}
          >
            {format.toUpperCase()}
          </button>
        ))}
        <small>{chart.caption}</small>
      </figcaption>
      <div role="img" aria-label={`${chart.title}. ${chart.caption}`}>
        <div ref={host} class="canvas" aria-hidden="true" />
      </div>
    </figure>
  );
}

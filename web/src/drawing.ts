// Draws Vega-Lite specifications. Loaded apart from the page, since Vega is most of its size.
import { type Loader, mergeConfig, parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { type Config, compile, type TopLevelSpec } from "vega-lite";
import { Handler } from "vega-tooltip";

// A chart can come from a rule file, so it may neither fetch nor link to anything.
const refuse = () => Promise.reject(new Error("Charts load nothing."));
const NO_LOADING: Loader = { load: refuse, sanitize: refuse, http: refuse, file: refuse };
// The room that one entry of a legend is given.
const LEGEND_ENTRY = 190;
const tooltip = new Handler({ disableDefaultStyle: true }).call;

function theme(dark: boolean): Config {
  const [text, line, grid] = dark
    ? ["#aeb8c4", "#59636f", "#2a323c"]
    : ["#4a5565", "#aab2bd", "#e8ebef"];
  return {
    aria: false,
    font: "system-ui, sans-serif",
    axis: {
      labelColor: text,
      titleColor: text,
      domainColor: line,
      tickColor: line,
      gridColor: grid,
    },
    legend: { labelColor: text, titleColor: text },
    text: { color: text },
    rule: { color: text },
  };
}

function viewOf(spec: object, dark: boolean): View {
  const { config = {}, ...rest } = spec as TopLevelSpec;
  const themed = { ...rest, config: mergeConfig(theme(dark) as never, config as never) };
  const runtime = parse(compile(themed as TopLevelSpec).spec, {}, { ast: true });
  return new View(runtime, { expr: expressionInterpreter, loader: NO_LOADING, renderer: "none" });
}

/**
 * The specification with its inline data taken out and named, and those data as JSON.
 * `order` lists the values of the unsorted fields, which a view keeps in the order it first met them.
 */
function split(spec: object): { shape: string; data: string[]; order: string } {
  const tables: Record<string, unknown>[][] = [];
  const unsorted = new Set<string>();
  const shape = JSON.stringify(spec, (key, value) => {
    if (key === "description") return undefined;
    if (value?.sort === null) unsorted.add(value.field);
    if (key !== "data" || !Array.isArray(value?.values)) return value;
    return { name: `rows${tables.push(value.values) - 1}` };
  });
  const order = [...unsorted].map((field) => [...new Set(tables.flat().map((row) => row[field]))]);
  return { shape, data: tables.map((rows) => JSON.stringify(rows)), order: JSON.stringify(order) };
}

/** A chart on the page. When only its data change, the view is kept and given the new rows. */
export class Drawing {
  private view: View | null = null;
  private key = "";
  private data: string[] = [];
  private turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly host: HTMLElement) {}

  draw(spec: object, width: number, dark: boolean): Promise<unknown> {
    const update = () => this.update(spec, width, dark);
    this.turn = this.turn.then(update, update);
    return this.turn;
  }

  close() {
    this.view?.finalize();
  }

  private async update(spec: object, width: number, dark: boolean) {
    const autosize = { type: "fit-x", contains: "padding" };
    // A legend in one row would run off the chart.
    const legend = { columns: Math.max(1, Math.floor(width / LEGEND_ENTRY)) };
    const config = mergeConfig((spec as { config: object }).config, { legend });
    const { shape, data, order } = split({ ...spec, config, width, autosize, background: null });
    const key = shape + order + dark;
    if (!this.view || this.key !== key) {
      this.close();
      const datasets = Object.fromEntries(data.map((rows, at) => [`rows${at}`, JSON.parse(rows)]));
      this.view = viewOf({ ...JSON.parse(shape), datasets }, dark);
      this.view.renderer("svg").tooltip(tooltip).initialize(this.host);
    } else {
      for (const [at, rows] of data.entries()) {
        if (rows !== this.data[at]) this.view.data(`rows${at}`, JSON.parse(rows)).resize();
      }
    }
    [this.key, this.data] = [key, data];
    await this.view.runAsync();
  }
}

async function exported<T>(spec: object, render: (view: View) => Promise<T>): Promise<T> {
  const view = viewOf(structuredClone(spec), false);
  return render(view).finally(() => view.finalize());
}

export const toSvg = (spec: object) => exported(spec, (view) => view.toSVG());

export async function toPng(spec: object): Promise<Blob> {
  const canvas = await exported(spec, (view) => view.toCanvas(2));
  return new Promise((resolve) => canvas.toBlob((image) => image && resolve(image)));
}

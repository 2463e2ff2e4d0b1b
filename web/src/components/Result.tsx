import { busy, charts, panel, type Shown, stale, wish } from "../store";
import { Actions } from "./Actions";
import { Ask } from "./Ask";
import { ChartCard } from "./ChartCard";
import { LinkToControl } from "./Controls";
import { Copyable } from "./Copyable";
import { Fold } from "./Fold";
import { Rows } from "./Rows";
import { Table } from "./Table";

// A figure whose explanation is longer than this gets a wider card.
const WORDY = 100;

export function Answer({ from }: { from: Shown }) {
  const { tone, values, headline, source } = from.result;
  return (
    <div class={`result ${tone}`}>
      {stale.value && !busy.value && <p class="earlier">Earlier result, from {source}</p>}
      <h1 class="headline" data-values={JSON.stringify(values)}>
        {headline}
      </h1>
      <Actions from={from} />
    </div>
  );
}

export function Evidence({ from }: { from: Shown }) {
  const { result } = from;
  const rows = result.outputs.find((output) => output.key === "rows");
  return (
    <section class="evidence" aria-label="Evidence">
      <dl class="figures">
        {result.figures.map(({ label, text, help }) => (
          <div key={label} class={help.length > WORDY ? "wordy" : ""}>
            <dt>{label}</dt>
            <dd>
              <strong>{text}</strong>
              <small>{help}</small>
            </dd>
          </div>
        ))}
      </dl>
      {result.remarks.length > 0 && (
        <ul class="notes">
          {result.remarks.map(({ code, message, severity, setting }) => (
            <li key={message} class={severity} data-code={code}>
              {message} <LinkToControl setting={setting} />
            </li>
          ))}
        </ul>
      )}
      {result.askable.length > 0 && <Ask key={result.askable.join()} from={from} />}
      <div class="charts">
        {charts.value.map((chart) => (
          <ChartCard key={chart.title} chart={chart} stem={result.stem} />
        ))}
      </div>
      <div class="folds" key={result.job + result.source}>
        {rows && (
          <Fold title={rows.label} open={result.job === "predict"}>
            <Rows from={from} />
          </Fold>
        )}
        {result.details.map((detail) => (
          <Fold
            key={detail.title}
            title={detail.title}
            open={detail.unfolded || result.figures.length === 0}
          >
            <small>{detail.caption}</small>
            <Table grid={detail} label={detail.title} />
          </Fold>
        ))}
        {result.assumptions.length > 0 && (
          <Fold title="What this rests on">
            <Bullets class="assumptions" items={result.assumptions} />
          </Fold>
        )}
        <Fold title={`What this came from: ${result.source}`}>
          <dl class="origin">
            {result.origin.map(([label, text]) => (
              <div key={label}>
                <dt>{label}</dt>
                <dd>{text}</dd>
              </div>
            ))}
          </dl>
        </Fold>
        {!stale.value && <Previews />}
        <Fold title="Do the same on the desktop">
          <Copyable label="Command" text={result.command} />
          <Copyable label="Python" text={result.python} />
        </Fold>
      </div>
    </section>
  );
}

export function Previews({ open = false }) {
  return (panel.value?.files ?? []).map(({ preview }, position) => {
    const title = `First rows of ${wish.value.files[position]?.name}`;
    return (
      preview && (
        <Fold key={title} title={title} open={open}>
          <div class="preview">
            <Table grid={preview} label={title} />
          </div>
        </Fold>
      )
    );
  });
}

function Bullets({ items, class: look }: { items: string[]; class: string }) {
  return (
    <ul class={look}>
      {items.map((item) => (
        <li key={item}>{item}</li>
      ))}
    </ul>
  );
}

import type { Result } from "../protocol";
import { charts, problem, wish } from "../store";
import { Actions } from "./Actions";
import { Ask } from "./Ask";
import { ChartCard } from "./ChartCard";
import { Copyable } from "./Copyable";
import { currentReply } from "./Files";
import { Fold } from "./Fold";
import { Rows } from "./Rows";
import { Table } from "./Table";

export function Answer({ result }: { result: Result }) {
  return (
    <h1 class={`headline ${result.tone}`} data-values={JSON.stringify(result.values)}>
      {result.headline}
    </h1>
  );
}

export function Evidence({ result }: { result: Result }) {
  const rows = result.outputs.find((output) => output.key === "rows");
  return (
    <section class="evidence" aria-label="Evidence">
      <dl class="figures">
        {result.figures.map(({ label, text, help }) => (
          <div key={label}>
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
          {result.remarks.map(({ code, message, severity }) => (
            <li key={message} class={severity} data-code={code}>
              {message}
            </li>
          ))}
        </ul>
      )}
      {result.askable.length > 0 && <Ask key={result.askable.join()} result={result} />}
      <div class="charts">
        {charts.value.map((chart) => (
          <ChartCard key={chart.title} chart={chart} />
        ))}
      </div>
      <Actions result={result} />
      <div class="folds" key={result.job + result.source}>
        {rows && (
          <Fold title={rows.label} open={result.job === "predict"}>
            <Rows result={result} />
          </Fold>
        )}
        {result.details.map((detail) => (
          <Fold key={detail.title} title={detail.title} open={result.figures.length === 0}>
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
        {!problem.value && <Previews />}
        <Fold title="Do the same on the desktop">
          <Copyable label="Command" text={result.command} />
          <Copyable label="Python" text={result.python} />
        </Fold>
      </div>
    </section>
  );
}

export function Previews({ open = false }) {
  return (currentReply()?.files ?? []).map(({ preview }, position) => {
    const title = `First rows of ${wish.value.files[position]?.name}`;
    return (
      preview && (
        <Fold key={title} title={title} open={open}>
          <Table grid={preview} label={title} />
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

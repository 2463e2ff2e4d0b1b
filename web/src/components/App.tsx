import { setFiles } from "../intents";
import { status } from "../python";
import { busy, problem, result, wish } from "../store";
import { Controls } from "./Controls";
import { Files } from "./Files";
import { Landing } from "./Landing";
import { Problem, Working } from "./Notices";
import { Answer, Evidence, Previews } from "./Result";

const STATUS = {
  loading: "Starting Python…",
  ready: "Nothing leaves this browser",
  failed: "Python could not start",
};

export function App() {
  const started = wish.value.files.length > 0;
  return (
    <>
      <header class="top">
        <button type="button" class="brand" onClick={() => started && setFiles([])}>
          Surecut<span class="unseen">: start again</span>
        </button>
        <a class="manual" href="manual/index.html" target="_blank" rel="noopener">
          Manual
        </a>
        <span class={`status ${status.value}`}>{STATUS[status.value]}</span>
      </header>
      <main aria-busy={busy.value} class={started ? "workspace" : "landing"}>
        {started ? <Workspace /> : <Landing />}
      </main>
      <p class="unseen" role="status">
        {busy.value || problem.value ? "" : result.value?.headline}
      </p>
    </>
  );
}

function Workspace() {
  return (
    <>
      <section class="answer" aria-label="Answer">
        <Working />
        <Problem />
        {problem.value && <Previews open />}
        {result.value ? <Answer result={result.value} /> : <h1 class="unseen">No result yet</h1>}
      </section>
      <section class="panel" aria-label="Files and settings">
        <Files />
        <Controls />
      </section>
      {result.value && <Evidence result={result.value} />}
    </>
  );
}

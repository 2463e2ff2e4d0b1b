import { useEffect, useRef } from "preact/hooks";
import { startAgain } from "../intents";
import { status } from "../python";
import { busy, problem, shown, stale, wish } from "../store";
import { Controls } from "./Controls";
import { Files } from "./Files";
import { Landing } from "./Landing";
import { Problem, StatusBar } from "./Notices";
import { Answer, Evidence, Previews } from "./Result";
import { Retry } from "./Retry";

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
        <button type="button" class="brand" onClick={() => started && startAgain()}>
          Surecut<span class="unseen">: start again</span>
        </button>
        <a class="manual" href="manual/index.html" target="_blank" rel="noopener">
          Manual
        </a>
        <span class={`status ${status.value}`}>{STATUS[status.value]}</span>
      </header>
      <Retry />
      <main
        aria-busy={busy.value}
        data-stale={stale.value}
        class={started ? "workspace" : "landing"}
      >
        {started ? <Workspace /> : <Landing />}
      </main>
      <p class="unseen" role="status">
        {busy.value || stale.value ? "" : shown.value?.result.headline}
      </p>
    </>
  );
}

function Workspace() {
  const answer = useRef<HTMLElement>(null);
  const from = shown.value;
  // The button that had the focus may have gone, having done its work.
  useEffect(() => {
    if (document.activeElement === document.body) answer.current?.focus({ preventScroll: true });
  }, [wish.value, busy.value, problem.value]);
  // On a phone, a message above the panel pushes the control that caused it out of view.
  useEffect(() => {
    document.activeElement?.closest(".panel .control")?.scrollIntoView({ block: "nearest" });
  }, [problem.value]);
  return (
    <>
      <section class="answer" aria-label="Answer" tabIndex={-1} ref={answer}>
        <Problem />
        {problem.value && from && from.wish.files !== wish.value.files && <Previews open />}
        {from ? <Answer from={from} /> : <h1 class="unseen">No result yet</h1>}
      </section>
      <section class="panel" aria-label="Files and settings">
        <Files />
        <Controls />
      </section>
      {from ? (
        <Evidence from={from} />
      ) : (
        <section class="evidence" aria-label="Your files">
          <Previews open />
        </section>
      )}
      <StatusBar />
    </>
  );
}

import { preparing } from "../downloads";
import { answer, go } from "../intents";
import { progress, status } from "../python";
import { busy, cancel, cancelled, problem, shown, stale, want, wish } from "../store";
import { Remedy } from "./Controls";
import { Copyable } from "./Copyable";

/** Always in view: what is being done, or why the result is not the one for these settings. */
export function StatusBar() {
  if (busy.value || preparing.value) return <Working />;
  const earlier = stale.value ? shown.value : null;
  if (!earlier && !cancelled.value) return null;
  return (
    <aside class="bar held" aria-label="State of the result">
      <span role="status">
        {cancelled.value && <strong>Cancelled. </strong>}
        {earlier
          ? `The result on show is an earlier one, from ${earlier.result.source}.`
          : "Your files and settings are kept."}
      </span>
      {cancelled.value && (
        <button type="button" class="primary" onClick={() => want(wish.value)}>
          Resume
        </button>
      )}
      {earlier && (
        <button type="button" onClick={() => go({ ...earlier.wish, touched: undefined })}>
          Go back to it
        </button>
      )}
    </aside>
  );
}

/** Fades in only after a moment, so that a quick run does not flicker. */
function Working() {
  const label = status.value === "loading" ? "Starting Python" : progress.value?.label;
  const fraction = progress.value?.fraction;
  return (
    <aside class="bar working" aria-label="Work in progress">
      <span>{label ?? "Working"}…</span>
      {typeof fraction === "number" ? (
        <progress key="known" aria-label="Progress" value={fraction} />
      ) : (
        <progress key="unknown" aria-label="Progress" />
      )}
      <button type="button" onClick={cancel}>
        Cancel
      </button>
    </aside>
  );
}

export function Problem() {
  if (!problem.value) return null;
  const { message, command, setting, answers } = problem.value;
  return (
    <div class={answers ? "problem question" : "problem"}>
      <p role="alert">{message}</p>
      {setting && answers && (
        <div class={setting === "job" ? "cards" : "actions"}>
          {answers.map(({ value, label, hint }) => (
            <button type="button" key={label} onClick={() => answer(setting, value)}>
              <strong>{label}</strong>
              {hint && <small>{hint}</small>}
            </button>
          ))}
        </div>
      )}
      {setting && !answers && <Remedy key={setting} setting={setting} />}
      {command && (
        <Copyable label="Run this on the desktop, then drop the rule here" text={command} />
      )}
    </div>
  );
}

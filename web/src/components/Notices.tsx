import { preparing } from "../downloads";
import { answer } from "../intents";
import { progress, status } from "../python";
import { busy, cancel, cancelled, problem, result, want, wish } from "../store";
import { Remedies } from "./Controls";
import { Copyable } from "./Copyable";

/** Fades in only after a moment, so that a quick run does not flicker. */
export function Working() {
  if (cancelled.value) {
    return (
      <div class="notice">
        Cancelled. Your file and settings are kept.
        <button type="button" onClick={() => want(wish.value)}>
          Resume
        </button>
      </div>
    );
  }
  if (!busy.value && !preparing.value) return null;
  const label = status.value === "loading" ? "Starting Python" : progress.value?.label;
  const fraction = progress.value?.fraction;
  return (
    <div class={result.value ? "working floating" : "working"}>
      <span>{label ?? "Working"}…</span>
      {typeof fraction === "number" ? (
        <progress key="known" aria-label="Progress" value={fraction} />
      ) : (
        <progress key="unknown" aria-label="Progress" />
      )}
      {busy.value && (
        <button type="button" onClick={cancel}>
          Cancel
        </button>
      )}
    </div>
  );
}

export function Problem() {
  if (!problem.value) return null;
  const { message, command, setting, answers } = problem.value;
  return (
    <div class={answers ? "problem question" : "problem"}>
      <p role="alert">{message}</p>
      {setting && answers && (
        <div class="actions">
          {answers.map(([value, label]) => (
            <button type="button" key={label} onClick={() => answer(setting, value)}>
              {label}
            </button>
          ))}
        </div>
      )}
      <Remedies />
      {command && (
        <Copyable label="Run this on the desktop, then drop the rule here" text={command} />
      )}
      {result.value && <small>Below is the last good result, from {result.value.source}.</small>}
    </div>
  );
}

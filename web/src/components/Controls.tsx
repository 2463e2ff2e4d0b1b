import { useState } from "preact/hooks";
import { resetSettings } from "../intents";
import type { Control } from "../protocol";
import { busy, panel, problem, stale, wish } from "../store";
import { settingsFor } from "../wish";
import { Input } from "./Inputs";

const chosen = () => settingsFor(wish.value, panel.value?.job ?? "");
const isChanged = ({ key }: Control) =>
  key in chosen() && chosen()[key] !== wish.value.sample?.settings[key];
const find = (key: string | null) => panel.value?.controls.find((control) => control.key === key);

export function Controls() {
  const { job, controls, result } = panel.value ?? {};
  // Until another job has replied, these are the controls of the one before.
  const switching = wish.value.job !== job && panel.value?.jobs.some(([j]) => j === wish.value.job);
  if (!controls || switching) return null;
  const everyday = controls.filter((control) => !control.advanced);
  const isRole = (control: Control) => control.type === "names";
  return (
    <div class={result || problem.value ? "controls" : "controls provisional"} key={job}>
      <Fields controls={everyday.filter((control) => !isRole(control))} />
      <Group title="Columns" open controls={everyday.filter(isRole)} />
      <Group title="More settings" controls={controls.filter((control) => control.advanced)} />
      {controls.some(isChanged) && (
        <button type="button" class="reset" onClick={resetSettings}>
          Reset the settings
        </button>
      )}
    </div>
  );
}

/** The control that a problem's message asks for, unless the user is already at it. */
export function Remedy({ setting }: { setting: string }) {
  const [elsewhere] = useState(wish.value.touched !== setting);
  const control = elsewhere && find(setting);
  return control ? <Field control={control} id={`remedy-${setting}`} /> : null;
}

export function LinkToControl({ setting }: { setting: string | null }) {
  const control = find(setting);
  function reveal() {
    const input = document.getElementById(`setting-${setting}`);
    input?.closest("details")?.setAttribute("open", "");
    input?.focus();
  }
  return control ? (
    <button type="button" class="link" onClick={reveal}>
      Change “{control.label}”
    </button>
  ) : null;
}

function Group({ title, controls, open }: { title: string; controls: Control[]; open?: boolean }) {
  const changed = controls.filter(isChanged).length;
  return controls.length === 0 ? null : (
    <details open={open}>
      <summary>
        {title} {changed > 0 && <span class="tag">{changed} changed</span>}
      </summary>
      <Fields controls={controls} />
    </details>
  );
}

function Fields({ controls }: { controls: Control[] }) {
  const trouble = problem.value?.answers ? undefined : problem.value?.message;
  return controls.map((control) => (
    <Field
      key={control.key}
      control={control}
      id={`setting-${control.key}`}
      error={control.key === wish.value.touched ? trouble : undefined}
    />
  ));
}

function Field({ control, id, error }: { control: Control; id: string; error?: string }) {
  // What the user has just chosen shows at once. A name that the run replaced does not linger.
  const settled = panel.value?.result && !busy.value && !stale.value;
  const replaced = settled && control.type === "names";
  const value = replaced ? control.value : (chosen()[control.key] ?? control.value);
  return (
    <div class={`control ${control.type}`} data-key={control.key} data-changed={isChanged(control)}>
      <label for={id}>{control.label}</label>
      <Input control={{ ...control, value } as Control} id={id} />
      <small id={`${id}-help`} class={error ? "error" : ""}>
        {error ?? control.help}
      </small>
    </div>
  );
}

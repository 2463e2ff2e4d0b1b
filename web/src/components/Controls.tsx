import { useState } from "preact/hooks";
import { set } from "../intents";
import type { Control } from "../protocol";
import { wish } from "../store";
import { currentReply } from "./Files";

type Of<T> = { control: Extract<Control, { type: T }>; id: string };

export function Controls() {
  const reply = currentReply();
  if (!reply) return null;
  const others = reply.controls.filter((control) => !control.blamed);
  const everyday = others.filter((control) => !control.advanced);
  const roles = everyday.filter((control) => control.type === "names");
  return (
    <div class="controls">
      <Fields controls={everyday.filter((control) => control.type !== "names")} />
      <Group title="Columns" open controls={roles} />
      <Group title="More settings" controls={others.filter((control) => control.advanced)} />
    </div>
  );
}

/** The controls that the problem's message asks for, shown beside it. */
export function Remedies() {
  return <Fields controls={currentReply()?.controls.filter((control) => control.blamed) ?? []} />;
}

function Group({ title, controls, open }: { title: string; controls: Control[]; open?: boolean }) {
  return controls.length === 0 ? null : (
    <details open={open}>
      <summary>{title}</summary>
      <Fields controls={controls} />
    </details>
  );
}

function Fields({ controls }: { controls: Control[] }) {
  return controls.map((replied) => {
    // What the user has just chosen shows at once, whatever the last reply said.
    const chosen = wish.value.settings[replied.key];
    const control = { ...replied, value: chosen ?? replied.value } as Control;
    const id = `setting-${control.key}`;
    return (
      <div class={`control ${control.type}`} key={control.key}>
        <label for={id}>{control.label}</label>
        {control.type === "number" && <Slider control={control} id={id} />}
        {control.type === "choice" && <Choice control={control} id={id} />}
        {control.type === "switch" && <Switch control={control} id={id} />}
        {control.type === "names" && <Names control={control} id={id} />}
        <small id={`${id}-help`}>{control.help}</small>
      </div>
    );
  });
}

const described = (id: string) => ({ id, "aria-describedby": `${id}-help` });

function Slider({ control: { key, label, value, min, max, step }, id }: Of<"number">) {
  // Half-typed text must survive the redraws that a running job causes.
  const [draft, setDraft] = useState<string | null>(null);
  return (
    <>
      <input
        type="number"
        aria-label={`${label}, exact value`}
        step={step}
        value={draft ?? value}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onChange={({ currentTarget: { valueAsNumber } }) => {
          setDraft(null);
          if (Number.isFinite(valueAsNumber)) set(key, valueAsNumber);
        }}
      />
      <input
        type="range"
        {...described(id)}
        {...{ min, max, step, value }}
        onInput={(event) => set(key, event.currentTarget.valueAsNumber, false)}
        onChange={(event) => set(key, event.currentTarget.valueAsNumber)}
      />
    </>
  );
}

function Choice({ control: { key, value, options }, id }: Of<"choice">) {
  return (
    <select {...described(id)} value={value} onChange={(e) => set(key, e.currentTarget.value)}>
      {options.map(([name, label]) => (
        <option key={name} value={name}>
          {label}
        </option>
      ))}
    </select>
  );
}

function Switch({ control: { key, value }, id }: Of<"switch">) {
  return (
    <input
      type="checkbox"
      {...described(id)}
      checked={value}
      onChange={(event) => set(key, event.currentTarget.checked)}
    />
  );
}

// Past this many, a list of boxes is slower to use than typing.
const MOST_BOXES = 300;

/** Names always travel as a list, which is what keeps them out of the address. */
function Names({ control, id }: Of<"names">) {
  const { key, options, many } = control;
  const names = [control.value].flat().map(String);
  if (options.length === 0 || (many && options.length > MOST_BOXES)) {
    const parts = (text: string) => (many ? text.split(",") : [text]).map((part) => part.trim());
    return (
      <input
        type="text"
        {...described(id)}
        key={names.join()}
        defaultValue={names.join(", ")}
        placeholder={many ? "separate with commas" : ""}
        onChange={(event) => set(key, parts(event.currentTarget.value))}
      />
    );
  }
  if (many) return <ManyNames control={{ ...control, value: names }} id={id} />;
  return (
    <select
      {...described(id)}
      value={names[0] ?? ""}
      onChange={(e) => set(key, [e.currentTarget.value])}
    >
      <option value="">{control.blank ?? "(none)"}</option>
      {options.map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}

function ManyNames({ control: { key, label, value, options }, id }: Of<"names">) {
  const [open, setOpen] = useState(false);
  const toggled = (name: string) =>
    options.filter((option) => value.includes(option) !== (option === name));
  const summary = value.length > 3 ? `${value.length} chosen` : value.join(", ") || "(none)";
  return (
    <>
      <button
        type="button"
        class="chooser"
        {...described(id)}
        aria-label={`${label}: ${summary}`}
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        {summary}
      </button>
      {open && (
        <fieldset aria-label={label}>
          {options.map((name) => (
            <label key={name}>
              <input
                type="checkbox"
                checked={value.includes(name)}
                onChange={() => set(key, toggled(name))}
              />
              {name}
            </label>
          ))}
        </fieldset>
      )}
    </>
  );
}

import { useState } from "preact/hooks";
import { set } from "../intents";
import type { Control } from "../protocol";

type Of<T> = { control: Extract<Control, { type: T }>; id: string };
type Edit = { currentTarget: { value: string } };

export function Input({ control, id }: { control: Control; id: string }) {
  switch (control.type) {
    case "number":
      return <Slider control={control} id={id} />;
    case "choice":
      return <Choice control={control} id={id} />;
    case "switch":
      return <Switch control={control} id={id} />;
    case "names":
      return <Names control={{ ...control, value: listOf(control.value) }} id={id} />;
    case "classes":
      return <PerClass control={{ ...control, value: listOf(control.value) }} id={id} />;
  }
}

const listOf = (value: unknown) => [value].flat().map(String).filter(Boolean);
const described = (id: string) => ({ id, "aria-describedby": `${id}-help` });

/** The props of a box whose half-typed text survives the redraws that a running job causes. */
function useTyping(value: string | number, onDone: (text: string) => void) {
  const [draft, setDraft] = useState<string | null>(null);
  return {
    value: draft ?? value,
    onInput: (event: Edit) => setDraft(event.currentTarget.value),
    onChange: (event: Edit) => {
      setDraft(null);
      onDone(event.currentTarget.value.trim());
    },
  };
}

/** A comma is a decimal mark, or sets off thousands. If it may be either, Python is shown both. */
const withPoints = (text: string) =>
  text.replace(/[\d,.]+/g, (digits) => {
    const [whole, decimal] = [digits.replaceAll(",", ""), digits.replaceAll(",", ".")];
    if (/^[1-9]\d{0,2},\d{3}$/.test(digits)) return `${whole} or ${decimal}`;
    if (/^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(digits)) return whole;
    return /^\d*,\d*$/.test(digits) ? decimal : digits;
  });

/** Takes a percentage too. Anything else is left for Python to refuse. */
function numberFrom(text: string): number | string {
  const number = Number(withPoints(text).replace(/\s*%$/, "e-2"));
  return Number.isFinite(number) ? number : withPoints(text);
}

const ARROWS: Record<string, number> = { ArrowUp: 1, ArrowDown: -1 };

/** The box is one for text, since one for numbers drops a comma in most browsers' languages. */
function Slider({ control: { key, label, value, min, max, step }, id }: Of<"number">) {
  const typing = useTyping(value, (text) => set(key, text ? numberFrom(text) : undefined));
  function nudge(event: KeyboardEvent) {
    const typed = Number(numberFrom(String(typing.value || value)));
    const next = typed + step * (ARROWS[event.key] ?? Number.NaN);
    if (Number.isNaN(next)) return;
    event.preventDefault();
    typing.onChange({ currentTarget: { value: next.toFixed(10) } });
  }
  return (
    <>
      <input
        type="text"
        inputMode="decimal"
        class="exact"
        aria-label={`${label}, exact value`}
        aria-describedby={`${id}-help`}
        onKeyDown={nudge}
        {...typing}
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

function Names({ control, id }: Of<"names">) {
  const { key, value, options, many, blank } = control;
  if (options.length === 0 || (many && options.length > MOST_BOXES)) {
    return <TypedNames control={control} id={id} />;
  }
  if (many) return <ManyNames control={control} id={id} />;
  return (
    <select
      {...described(id)}
      value={value[0] ?? ""}
      onChange={(event) => set(key, listOf(event.currentTarget.value))}
    >
      <option value="">{blank}</option>
      {[...new Set([...options, ...value])].map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}

/** One to a line, since a name may hold a comma. */
function TypedNames({ control: { key, value, many, numeric }, id }: Of<"names">) {
  const lines = (text: string) => listOf(text.split("\n").map((line) => line.trim()));
  const box = {
    ...described(id),
    ...useTyping(value.join("\n"), (text) => set(key, lines(numeric ? withPoints(text) : text))),
  };
  return many ? <textarea {...box} placeholder="one to a line" /> : <input type="text" {...box} />;
}

function ManyNames({ control: { key, label, value, options, blank }, id }: Of<"names">) {
  const [open, setOpen] = useState(false);
  const names = [...new Set([...options, ...value])];
  const toggled = (name: string) =>
    names.filter((each) => value.includes(each) !== (each === name));
  const summary = value.length > 3 ? `${value.length} chosen` : value.join(", ") || blank;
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
          {names.map((name) => (
            <label key={name} class="tick">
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

/** A box for each class. The setting's value lists those that are filled, as `class=text`. */
function PerClass({ control: { key, label, value, options }, id }: Of<"classes">) {
  const cut = (entry: string) => entry.lastIndexOf("=");
  const texts = new Map(value.map((each) => [each.slice(0, cut(each)), each.slice(cut(each) + 1)]));
  const fill = (name: string, text: string) => {
    const filled = [...new Map(texts).set(name, text)].filter(([, each]) => each);
    set(
      key,
      filled.map((entry) => entry.join("=")),
    );
  };
  return (
    <fieldset {...described(id)} aria-label={label} tabIndex={-1}>
      {[...new Set([...options, ...texts.keys()])].map((name) => (
        <ClassBox key={name} name={name} text={texts.get(name) ?? ""} onDone={fill} />
      ))}
    </fieldset>
  );
}

type BoxProps = { name: string; text: string; onDone: (name: string, text: string) => void };

function ClassBox({ name, text, onDone }: BoxProps) {
  return (
    <label class="box">
      {name}
      <input type="text" {...useTyping(text, (typed) => onDone(name, withPoints(typed)))} />
    </label>
  );
}

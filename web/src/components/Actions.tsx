import { download } from "../downloads";
import { follow } from "../intents";
import { busy, type Shown, stale } from "../store";
import { FilePicker } from "./FilePicker";

/** The words that are given, with a capital only for the first. */
const phrase = (words: (string | false)[]) =>
  words
    .filter((word) => word !== false)
    .map((word, at) => (at ? word.charAt(0).toLowerCase() + word.slice(1) : word))
    .join(" ");

export function Actions({ from }: { from: Shown }) {
  const { outputs, sequel } = from.result;
  const earlier = stale.value && !busy.value;
  return (
    <div class="actions">
      {outputs.map(({ key, label, filename }, position) => (
        <button
          type="button"
          key={key}
          class={position === 0 && !earlier ? "primary" : ""}
          data-output={key}
          title={filename}
          // The second click of a double click has a `detail` of 2.
          onClick={(event) => event.detail < 2 && download(key)}
        >
          {position > 0 && <span class="unseen">Download </span>}
          {phrase([position === 0 && "Download", earlier && "Earlier", label])}
        </button>
      ))}
      {sequel && !earlier && (
        <FilePicker class="button" onFiles={(tables) => follow(from, tables)}>
          {sequel.label}
        </FilePicker>
      )}
    </div>
  );
}

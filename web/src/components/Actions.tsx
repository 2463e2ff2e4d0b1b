import { download } from "../downloads";
import { follow } from "../intents";
import { busy, type Shown, stale } from "../store";
import { FilePicker } from "./FilePicker";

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
          Download {earlier && "earlier "}
          {label[0]?.toLowerCase() + label.slice(1)}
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

import { downloadOutput, downloadReport } from "../downloads";
import { fromFile, openFiles, setFiles } from "../intents";
import type { Result } from "../protocol";
import { call, inTurn } from "../python";
import { complain, type Source } from "../store";
import { FilePicker } from "./FilePicker";

export function Actions({ result }: { result: Result }) {
  const rule = result.outputs.find((output) => output.key === "rule");

  async function tryOn(tables: Source[]) {
    if (!rule) return openFiles(tables);
    const content = await inTurn(() => call("output", { key: "rule" }));
    setFiles([fromFile(new File([content], rule.filename)), ...tables]);
  }

  return (
    <div class="actions">
      {result.outputs.map(({ key, label, filename }, position) => (
        <button
          type="button"
          key={key}
          class={position === 0 ? "primary" : ""}
          data-output={key}
          onClick={() => downloadOutput(key, filename)}
        >
          Download {label[0]?.toLowerCase() + label.slice(1)}
        </button>
      ))}
      <button type="button" data-output="report" onClick={downloadReport}>
        Download report
      </button>
      {result.applies && (
        <FilePicker class="button" onFiles={(tables) => tryOn(tables).catch(complain)}>
          Try the rule on another file
        </FilePicker>
      )}
    </div>
  );
}

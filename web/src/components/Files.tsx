import { addFiles, chooseJob, openFiles, removeFile, swapFiles } from "../intents";
import { panel, wish } from "../store";
import type { Source } from "../wish";
import { FilePicker } from "./FilePicker";

export function Files() {
  const { files, sample } = wish.value;
  return (
    <div class="files">
      <ul>
        {files.map((file, position) => (
          <li key={file.id}>
            <span>
              <strong>{file.name}</strong>
              <small>{panel.value?.files[position]?.summary}</small>
            </span>
            <button
              type="button"
              class="quiet"
              aria-label={`Remove ${file.name}`}
              onClick={() => removeFile(file)}
            >
              ✕
            </button>
            {files.length > 1 && <Role file={file} />}
          </li>
        ))}
      </ul>
      {sample && (
        <small>
          <span class="tag">{sample.origin}</span> {sample.credit}
        </small>
      )}
      <div class="row">
        <FilePicker class="drop" onFiles={openFiles}>
          Open another
        </FilePicker>
        <FilePicker class="drop" onFiles={addFiles}>
          Add a file
        </FilePicker>
      </div>
      <Job />
    </div>
  );
}

/** A table can trade roles with another table, or places with the one before it in its own role. */
function Role({ file }: { file: Source }) {
  const all = wish.value.files.map((each, at) => ({ file: each, ...panel.value?.files[at] }));
  const own = all.find((each) => each.file === file);
  if (!own || own.role === undefined) return null;
  const rivals = own.preview ? all.filter((each) => each.preview) : [own];
  const roles = [...new Set(rivals.map((each) => each.role))];
  const fellows = rivals.filter((each) => each.role === own.role);
  const before = fellows[fellows.indexOf(own) - 1];
  const trade = (other?: { file: Source }) => other && swapFiles(file, other.file);
  return (
    <span class="role">
      {roles.length < 2 ? (
        <span class="tag">{own.role ?? "Not used"}</span>
      ) : (
        <select
          aria-label={`Role of ${file.name}`}
          value={own.role ?? ""}
          onChange={({ currentTarget: { value } }) =>
            trade(rivals.find((each) => (each.role ?? "") === value))
          }
        >
          {roles.map((role) => (
            <option key={role} value={role ?? ""}>
              {role ?? "Not used"}
            </option>
          ))}
        </select>
      )}
      {before && (
        <button
          type="button"
          class="quiet"
          aria-label={`Move ${file.name} up`}
          onClick={() => trade(before)}
        >
          ↑
        </button>
      )}
    </span>
  );
}

function Job() {
  const reply = panel.value;
  if (!reply || reply.jobs.length < 2) return null;
  const chosen = reply.jobs.find(([name]) => name === wish.value.job)?.[0] ?? reply.job;
  return (
    <div class="control">
      <label for="job">Job</label>
      <select id="job" value={chosen} onChange={(event) => chooseJob(event.currentTarget.value)}>
        {!chosen && <option value="">Choose one</option>}
        {reply.jobs.map(([name, title]) => (
          <option key={name} value={name}>
            {title}
          </option>
        ))}
      </select>
    </div>
  );
}

import { chooseJob, openFiles, setFiles } from "../intents";
import { answered, wish } from "../store";
import { FilePicker } from "./FilePicker";

/** The reply for the files now chosen; one for earlier files would describe the wrong columns. */
export function currentReply() {
  return answered.value?.wish.files === wish.value.files ? answered.value.reply : null;
}

export function Files() {
  const { files, sample, job } = wish.value;
  const reply = currentReply();
  return (
    <div class="files">
      <ul>
        {files.map((file, position) => (
          <li key={file.id}>
            <span>
              <strong>{file.name}</strong>
              <small>{reply?.files[position]?.summary}</small>
            </span>
            <button
              type="button"
              class="quiet"
              aria-label={`Remove ${file.name}`}
              onClick={() => setFiles(files.filter((other) => other !== file))}
            >
              ✕
            </button>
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
        <FilePicker class="drop" onFiles={(added) => setFiles([...files, ...added])}>
          Add a file
        </FilePicker>
      </div>
      {reply && reply.jobs.length > 1 && (
        <div class="control">
          <label for="job">Job</label>
          <select
            id="job"
            value={reply.jobs.some(([name]) => name === job) ? (job ?? "") : reply.job}
            onChange={(event) => chooseJob(event.currentTarget.value)}
          >
            {reply.jobs.map(([name, title]) => (
              <option key={name} value={name}>
                {title}
              </option>
            ))}
          </select>
        </div>
      )}
    </div>
  );
}

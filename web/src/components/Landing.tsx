import { useEffect } from "preact/hooks";
import { openFiles, openSample } from "../intents";
import { jobs } from "../samples";
import { FilePicker } from "./FilePicker";

export function Landing() {
  // Fetched early, so that a sample's charts appear at once.
  useEffect(() => void import("../drawing"), []);
  return (
    <>
      <h1>Turn a model's scores into a rule you can rely on.</h1>
      <FilePicker class="drop large" onFiles={openFiles}>
        <strong>Drop a table or a saved rule here</strong>
        <span>or choose a file, or paste cells from a spreadsheet</span>
        <small>CSV, Excel, .npy, .rule or .sqz. Your data stay on this device.</small>
      </FilePicker>
      <h2>Or start from a sample</h2>
      <ul class="jobs">
        {jobs.map((job) => (
          <li key={job.title}>
            <h3>{job.title}</h3>
            <p>{job.summary}</p>
            {job.samples.map((sample) => (
              <button
                type="button"
                class="sample"
                key={sample.key}
                data-sample={sample.key}
                onClick={() => openSample(sample)}
              >
                <strong>{sample.title}</strong> <span class="tag">{sample.origin}</span>
                <small>{sample.blurb}</small>
              </button>
            ))}
          </li>
        ))}
      </ul>
    </>
  );
}

import { useEffect } from "preact/hooks";
import { openFiles, openSample } from "../intents";
import { families } from "../samples";
import { FilePicker } from "./FilePicker";

export function Landing() {
  // Fetched early, so that a sample's charts appear at once.
  useEffect(() => void import("../drawing"), []);
  return (
    <>
      <h1>Turn a model's scores into a rule you can rely on.</h1>
      <FilePicker class="drop large" onFiles={openFiles}>
        <strong>Drop a table or a saved rule here</strong>
        <span>or choose a file, paste cells from a spreadsheet, or try a sample below</span>
        <small>CSV, Excel, JSON, NumPy, FCS, .rule or .sqz. Your data stay on this device.</small>
      </FilePicker>
      {families.map(({ title, expects, manual, samples }) => (
        <section class="family" key={title}>
          <div>
            <h2>{title}</h2>
            {expects.map((line) => (
              <p key={line}>{line}</p>
            ))}
            <a href={`manual/${manual}.html`} target="_blank" rel="noopener">
              Read the manual<span class="unseen">: {title}</span>
            </a>
          </div>
          <div class="cards">
            {samples.map((sample) => (
              <button
                type="button"
                key={sample.key}
                data-sample={sample.key}
                onClick={() => openSample(sample)}
              >
                <strong>{sample.title}</strong>
                <small>{sample.blurb}</small>
                <span class="tags">
                  <span class="tag">{sample.jobTitle}</span>
                  <span class="tag">{sample.origin}</span>
                </span>
              </button>
            ))}
          </div>
        </section>
      ))}
    </>
  );
}

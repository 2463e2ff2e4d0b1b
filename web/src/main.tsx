import { render } from "preact";
import { App } from "./components/App";
import { followAddress, openFiles } from "./intents";
import { status } from "./python";
import { fromFiles } from "./wish";

window.addEventListener("popstate", followAddress);
window.addEventListener("dragover", (event) => event.preventDefault());
window.addEventListener("drop", (event) => {
  event.preventDefault();
  openFiles(fromFiles(event.dataTransfer?.files ?? []));
});
window.addEventListener("paste", (event) => {
  if ((event.target as Element).matches?.("textarea, input:is([type=text], [type=search])")) return;
  // A spreadsheet offers its cells both as text and as a picture.
  const text = event.clipboardData?.getData("text/plain") ?? "";
  const pasted = text.trim().includes("\n") ? [new File([text], "pasted.csv")] : null;
  openFiles(fromFiles(pasted ?? event.clipboardData?.files ?? []));
});

status.subscribe((value) => {
  document.documentElement.dataset.python = value;
  // Only now, so that the offline copy does not compete with the first start for the network.
  if (value === "ready") navigator.serviceWorker?.register("surecut-offline.js").catch(() => {});
});

followAddress();
render(<App />, document.body);

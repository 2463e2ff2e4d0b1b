import { failure, retry } from "../python";
import { want, wish } from "../store";

function tryAgain() {
  retry();
  want(wish.value);
}

/** Says what kept Python or a reader from loading. The files and settings are kept meanwhile. */
export function Retry() {
  if (!failure.value) return null;
  return (
    <div class="problem retry" role="alert">
      <p>{failure.value}</p>
      <button type="button" onClick={tryAgain}>
        Try again
      </button>
    </div>
  );
}

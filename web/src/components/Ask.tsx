import { useState } from "preact/hooks";
import { call } from "../python";
import type { Shown } from "../store";
import { Fold } from "./Fold";
import { useAnswer } from "./useAnswer";

const FEW_COLUMNS = 6;

/** Type one row, and see the model's answer. */
export function Ask({ from }: { from: Shown }) {
  const open = from.result.askable.length <= FEW_COLUMNS;
  return (
    <Fold title="Try the model on a row of your own" open={open}>
      <Row from={from} />
    </Fold>
  );
}

function Row({ from }: { from: Shown }) {
  const { askable } = from.result;
  const [row, setRow] = useState(Object.fromEntries(askable));
  const typed = Object.values(row).some(Boolean);
  const { answer, error } = useAnswer(from, typed ? () => call("ask", { row }) : null, row);
  return (
    <>
      <div class="ask">
        {askable.map(([name]) => (
          <label key={name}>
            {name}
            <input
              type="text"
              value={row[name]}
              onInput={(event) => setRow({ ...row, [name]: event.currentTarget.value })}
            />
          </label>
        ))}
      </div>
      <div aria-live="polite">
        {answer ? (
          <p class="verdict">{answer}</p>
        ) : (
          <small>{error ?? "A box left empty counts as a missing value."}</small>
        )}
      </div>
    </>
  );
}

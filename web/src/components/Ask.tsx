import { useState } from "preact/hooks";
import type { Result } from "../protocol";
import { call } from "../python";
import { Fold } from "./Fold";
import { Table } from "./Table";
import { useAnswer } from "./useAnswer";

const FEW_COLUMNS = 6;

/** Type one row, and see the model's answer. */
export function Ask({ result }: { result: Result }) {
  const [row, setRow] = useState(Object.fromEntries(result.askable.map((name) => [name, ""])));
  const typed = Object.values(row).some(Boolean);
  const { answer, error } = useAnswer(
    async () => (typed ? call("ask", { row }) : null),
    [result, row],
  );
  return (
    <Fold title="Try the model on a row of your own" open={result.askable.length <= FEW_COLUMNS}>
      <div class="ask">
        {result.askable.map((name) => (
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
          <Table grid={answer} label="The model's answer" />
        ) : (
          <small>{error ?? "A box left empty counts as a missing value."}</small>
        )}
      </div>
    </Fold>
  );
}

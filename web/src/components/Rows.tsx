import { useState } from "preact/hooks";
import type { Result, RowFilter } from "../protocol";
import { call } from "../python";
import { Table } from "./Table";
import { useAnswer } from "./useAnswer";

const ALL: RowFilter = { column: "", text: "", page: 0 };
const FLAG_LABELS: Record<string, string> = { abstain: "Only rows that need a person" };

export function Rows({ result }: { result: Result }) {
  const [filter, setFilter] = useState(ALL);
  const { answer: rows, error } = useAnswer(() => call("rows", filter), [result, filter]);
  if (!rows) return <p>{error ?? "Preparing the rows…"}</p>;
  const column = filter.column || (rows.header[0] ?? "");
  const turn = (by: number) => setFilter({ ...filter, page: rows.page + by });
  return (
    <div class="rows">
      <div class="row">
        <select
          aria-label="Column to filter by"
          value={column}
          onChange={(event) => setFilter({ ...filter, column: event.currentTarget.value, page: 0 })}
        >
          {rows.header.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <input
          type="search"
          aria-label="Text that the column contains"
          placeholder="contains…"
          value={filter.text}
          onInput={(event) => setFilter({ column, text: event.currentTarget.value, page: 0 })}
        />
        {rows.flags.map((flag) => (
          <label key={flag}>
            <input
              type="checkbox"
              checked={filter.column === flag && filter.text === "true"}
              onChange={({ currentTarget: { checked } }) =>
                setFilter(checked ? { column: flag, text: "true", page: 0 } : ALL)
              }
            />
            {FLAG_LABELS[flag] ?? `Only rows with ${flag}`}
          </label>
        ))}
      </div>
      <Table grid={rows} label="Rows" />
      <div class="row">
        <button type="button" disabled={rows.page === 0} onClick={() => turn(-1)}>
          Previous
        </button>
        <button type="button" disabled={rows.page + 1 >= rows.pages} onClick={() => turn(1)}>
          Next
        </button>
        <small data-matching={rows.matching}>
          {rows.matching.toLocaleString("en")} matching · page {rows.page + 1} of {rows.pages}
        </small>
      </div>
    </div>
  );
}

import { useState } from "preact/hooks";
import type { RowFilter } from "../protocol";
import { call } from "../python";
import type { Shown } from "../store";
import { Table } from "./Table";
import { useAnswer } from "./useAnswer";

const ALL: RowFilter = { column: "", text: "", flags: [], page: 0, band: 0 };

export function Rows({ from }: { from: Shown }) {
  const [filter, setFilter] = useState(ALL);
  const { answer: rows, error } = useAnswer(from, () => call("rows", filter), filter);
  if (!rows) return <p>{error ?? "Preparing the rows…"}</p>;
  const column = filter.column || (rows.columns[0] ?? "");
  const narrow = (by: Partial<RowFilter>) => setFilter({ ...filter, column, page: 0, ...by });
  const without = (flag: string) => filter.flags.filter((other) => other !== flag);
  return (
    <div class="rows">
      <div class="row">
        <select
          aria-label="Column to filter by"
          value={column}
          onChange={(event) => narrow({ column: event.currentTarget.value })}
        >
          {rows.columns.map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
        <input
          type="search"
          aria-label="Text that the column contains"
          placeholder="contains…"
          value={filter.text}
          onInput={(event) => narrow({ text: event.currentTarget.value })}
        />
        {rows.flags.map(([flag, label]) => (
          <label key={flag} class="tick">
            <input
              type="checkbox"
              checked={filter.flags.includes(flag)}
              onChange={({ currentTarget: { checked } }) =>
                narrow({ flags: checked ? [...filter.flags, flag] : without(flag) })
              }
            />
            {label}
          </label>
        ))}
      </div>
      <Table grid={rows} label="Rows" />
      <div class="row">
        <Pager of="rows" at={rows.page} count={rows.pages} onTurn={(page) => narrow({ page })} />
        <small data-matching={rows.matching}>
          {rows.matching.toLocaleString("en")} matching · page {rows.page + 1} of {rows.pages}
        </small>
        <Pager
          of="columns"
          at={rows.band}
          count={rows.bands}
          onTurn={(band) => narrow({ band, page: rows.page })}
        />
      </div>
    </div>
  );
}

type PagerProps = { of: string; at: number; count: number; onTurn: (to: number) => void };

/** A button that is truly disabled would lose the focus. */
function Pager({ of, at, count, onTurn }: PagerProps) {
  const button = (label: string, to: number) => {
    const exists = to >= 0 && to < count;
    return (
      <button type="button" aria-disabled={!exists} onClick={() => exists && onTurn(to)}>
        {label} {of}
      </button>
    );
  };
  return count < 2 ? null : (
    <>
      {button("Previous", at - 1)}
      {button("Next", at + 1)}
    </>
  );
}

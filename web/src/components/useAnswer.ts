import { useEffect, useState } from "preact/hooks";
import { inTurn } from "../python";
import { recall, type Shown, shown } from "../store";

/** Asks Python about a result, again whenever `query` changes, and drops an answer that is late. */
export function useAnswer<T>(from: Shown, ask: (() => Promise<T>) | null, query: unknown) {
  const [state, setState] = useState<{ answer?: T; error?: string }>({});
  useEffect(() => {
    if (!ask) return setState({});
    let wanted = true;
    inTurn(async () => {
      if (!wanted || shown.value !== from) return;
      await recall(from);
      const answer = await ask();
      if (wanted) setState({ answer });
    }).catch((error: Error) => wanted && setState({ error: error.message }));
    return () => {
      wanted = false;
    };
  }, [from, query]);
  return state;
}

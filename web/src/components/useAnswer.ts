import { useEffect, useState } from "preact/hooks";
import { Interrupted, inTurn } from "../python";
import { recall, type Shown, shown } from "../store";

/** Asks Python about a result, again whenever `query` changes, and drops an answer that is late. */
export function useAnswer<T>(from: Shown, ask: (() => Promise<T>) | null, query: unknown) {
  const [state, setState] = useState<{ answer?: T; error?: string }>({});
  useEffect(() => {
    if (!ask) return setState({});
    let wanted = true;
    // A run that was asked for meanwhile goes first, and may leave this result on show.
    const attempt = (): Promise<unknown> =>
      inTurn(async () => {
        if (!wanted || shown.value !== from) return;
        await recall(from);
        const answer = await ask();
        if (wanted) setState({ answer });
      }).catch((error: Error) => {
        if (error instanceof Interrupted) return attempt();
        return wanted && setState({ error: error.message });
      });
    attempt();
    return () => {
      wanted = false;
    };
  }, [from, query]);
  return state;
}

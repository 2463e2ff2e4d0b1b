import { useEffect, useState } from "preact/hooks";
import { inTurn } from "../python";

/** Asks Python again whenever `reasons` change, and drops an answer that has gone stale. */
export function useAnswer<T>(ask: () => Promise<T | null>, reasons: unknown[]) {
  const [state, setState] = useState<{ answer?: T | null; error?: string }>({});
  useEffect(() => {
    let wanted = true;
    inTurn(async () => (wanted ? ask() : null)).then(
      (answer) => wanted && setState({ answer }),
      (error: Error) => wanted && setState({ error: error.message }),
    );
    return () => {
      wanted = false;
    };
  }, reasons);
  return state;
}

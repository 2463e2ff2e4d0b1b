import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

type Props = { title: string; open?: boolean; children: ComponentChildren };

/** A section that costs nothing until it is opened. */
export function Fold({ title, open = false, children }: Props) {
  const [shown, setShown] = useState(open);
  return (
    <details class="fold" open={shown} onToggle={(event) => setShown(event.currentTarget.open)}>
      <summary>{title}</summary>
      {shown && children}
    </details>
  );
}

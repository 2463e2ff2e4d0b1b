import type { ComponentChildren } from "preact";
import { fromFile } from "../intents";
import type { Source } from "../store";

type Props = { class: string; onFiles: (files: Source[]) => void; children: ComponentChildren };

/** A real file input, dressed as whatever it holds. */
export function FilePicker({ class: look, onFiles, children }: Props) {
  return (
    <label class={`picker ${look}`}>
      <input
        type="file"
        multiple
        class="unseen"
        onChange={({ currentTarget: input }) => {
          if (input.files?.length) onFiles([...input.files].map(fromFile));
          input.value = "";
        }}
      />
      {children}
    </label>
  );
}

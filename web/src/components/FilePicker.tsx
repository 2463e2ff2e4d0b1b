import type { ComponentChildren } from "preact";
import { fromFiles, type Source } from "../wish";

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
          if (input.files?.length) onFiles(fromFiles(input.files));
          input.value = "";
        }}
      />
      {children}
    </label>
  );
}

import { useState } from "preact/hooks";

export function Copyable({ label, text }: { label: string; text: string }) {
  const [copied, setCopied] = useState("");
  return (
    <figure class="copyable">
      <figcaption>{label}</figcaption>
      <button
        type="button"
        aria-label={`Copy: ${label}`}
        onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(text))}
      >
        {copied === text ? "Copied" : "Copy"}
      </button>
      <pre>{text}</pre>
    </figure>
  );
}

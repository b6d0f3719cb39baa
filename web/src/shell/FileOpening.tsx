// Opening files: by the picker, or by dropping them anywhere on the page.

import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { bytes, sentence } from "../format";
import { news, openFiles, overview } from "../state/recordings";
import { Icon } from "../widgets/Icon";

const PICKER_ID = "file-picker";

export function pickFiles(): void {
  document.getElementById(PICKER_ID)?.click();
}

export function OpenInvitation(): JSX.Element {
  return (
    <button type="button" class="invitation" onClick={pickFiles}>
      <Icon name="folder" />
      <strong>Open a file, or drop it here</strong>
      <span>
        A recording, or heap dumps of jemalloc or gperftools. Up to {bytes(overview.value?.uploadLimit ?? 0)} at a time.
      </span>
    </button>
  );
}

/** The file input, the overlay during a drag, and the latest news. */
export function FileOpening(): JSX.Element {
  const [isDragging, setDragging] = useState(false);
  useLayoutEffect(() => {
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      const follow = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        setDragging(type === "dragover");
        if (type === "drop") void openFiles([...event.dataTransfer.files]);
      };
      addEventListener(type, follow, { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);

  function onPicked(input: HTMLInputElement): void {
    void openFiles([...(input.files ?? [])]);
    // Otherwise the same file could not be picked again.
    input.value = "";
  }
  function dismiss(): void {
    news.value = undefined;
  }
  const latest = news.value;
  return (
    <>
      <input id={PICKER_ID} type="file" multiple hidden onChange={({ currentTarget }) => onPicked(currentTarget)} />
      {isDragging && <div class="drop-veil">Drop to open</div>}
      {latest && (
        <div class={latest.kind === "failure" ? "toast problem" : "toast"} role="alert">
          {latest.kind === "busy" ? <i class="spinner" /> : <Icon name={latest.kind === "done" ? "check" : "alert"} />}
          {sentence(latest.text)}
          <button type="button" class="button quiet square" aria-label="Dismiss" onClick={dismiss}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </>
  );
}

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { ask, messageOf } from "../api/client";
import { sentence } from "../format";
import { resume } from "../state/following";
import { news } from "../state/recordings";

/** Asks a running recording for a scan. Without `recording` it is the record page's job. */
export function ScanButton({ recording, look }: { recording?: number; look: string }): JSX.Element {
  const [isScanning, setScanning] = useState(false);
  async function scan(): Promise<void> {
    setScanning(true);
    news.value = { text: "Scanning…", kind: "busy" };
    try {
      const { hasFailed, messages } = await ask("scan", { recording });
      news.value = { text: messages.map(sentence).join(" "), kind: hasFailed ? "failure" : "done" };
      resume();
    } catch (error) {
      news.value = { text: messageOf(error), kind: "failure" };
    }
    setScanning(false);
  }
  const hint = "Finds what is leaked, and who holds the rest. Each process stands still while its memory is read.";
  return (
    <button type="button" class={look} disabled={isScanning} title={hint} onClick={scan}>
      Scan now
    </button>
  );
}

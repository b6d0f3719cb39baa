// The recording that is under way, or the last one. It is followed on every page, and through a reload.

import { signal } from "@preact/signals";
import { ask, messageOf } from "../api/client";
import type { Job, RecordSettings } from "../api/types";
import { refreshOverview, showRecording } from "../state/recordings";

const POLL_MILLISECONDS = 100;
const RETRY_MILLISECONDS = 500;

export const job = signal<Job | null>(null);

/** Why the last question about the job got no answer. The recording may well be going on. */
export const lostContact = signal<string | undefined>(undefined);

/** Opens the result when it comes. */
async function follow(first: Job | null): Promise<void> {
  job.value = first;
  while (job.value?.isRecording) {
    await new Promise((resume) => setTimeout(resume, lostContact.value ? RETRY_MILLISECONDS : POLL_MILLISECONDS));
    try {
      const status = await ask("record-status", {});
      if (typeof status?.recording === "number") {
        await refreshOverview();
        showRecording(status.recording);
      }
      [job.value, lostContact.value] = [status, undefined];
    } catch (error) {
      lostContact.value = messageOf(error);
    }
  }
}

export async function followJob(): Promise<void> {
  try {
    await follow(await ask("record-status", {}));
  } catch {
    setTimeout(followJob, RETRY_MILLISECONDS);
  }
}

export async function startJob(settings: RecordSettings): Promise<void> {
  const started = await ask("record-start", settings);
  // A very short run may be over already, and its result must open all the same.
  void follow({ ...started, isRecording: true });
}

export function stopJob(): void {
  // If the server has gone, the next poll says so.
  ask("record-stop", {}).catch(() => undefined);
}

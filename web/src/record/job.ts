// The recording that is under way, or the last one. It is followed on every page, and through a reload.

import { signal } from "@preact/signals";
import { ask, messageOf } from "../api/client";
import type { Job, RecordSettings } from "../api/types";
import { refreshOverview, showRecording } from "../state/recordings";

const POLL_MILLISECONDS = 100;

export const job = signal<Job | null>(null);

/** Opens the result when it comes. */
async function follow(first: Job | null): Promise<void> {
  job.value = first;
  if (!first?.isRecording) return;
  try {
    while (job.value?.isRecording) {
      await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
      job.value = await ask("record-status", {});
    }
    if (typeof job.value?.recording !== "number") return;
    await refreshOverview();
    showRecording(job.value.recording);
  } catch (error) {
    job.value = { ...first, isRecording: false, failure: messageOf(error) };
  }
}

export async function followJob(): Promise<void> {
  await follow(await ask("record-status", {}));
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

// What the server has open, and opening more.

import { computed, signal } from "@preact/signals";
import { ask, messageOf, upload } from "../api/client";
import type { Overview, Recording } from "../api/types";
import { bytes } from "../format";
import { DEFAULT_VIEW, go, view } from "./view";

export const overview = signal<Overview | undefined>(undefined);

/** What is being opened, or why that failed. */
export const opening = signal<{ text: string; isFailure: boolean } | undefined>(undefined);

export const recordings = computed(() => overview.value?.recordings ?? []);

export const currentRecording = computed(() => recordingWith(view.recording.value));

export function recordingWith(id: number | undefined): Recording | undefined {
  return recordings.value.find((recording) => id === undefined || recording.id === id);
}

export function kindLabel(name: string): string {
  return overview.value?.kinds.find((kind) => kind.name === name)?.label ?? name;
}

export function hasFaults(recording: Recording): boolean {
  return recording.metrics.includes("faults");
}

export async function refreshOverview(): Promise<void> {
  overview.value = await ask("overview", {});
}

/** Times, threads and nodes mean nothing in another recording, so the view starts afresh. */
export function showRecording(id: number | undefined): void {
  go({ ...DEFAULT_VIEW, page: "trace", recording: id });
}

export async function openFiles(files: File[]): Promise<void> {
  const [set, limit] = [crypto.randomUUID(), overview.value?.uploadLimit ?? 0];
  if (files.length === 0) return;
  try {
    if (files.reduce((sum, file) => sum + file.size, 0) > limit) {
      throw new Error(`Uploads are limited to ${bytes(limit)}. Open larger files with \`heft ui FILE\`.`);
    }
    for (const file of files) {
      opening.value = { text: `Opening ${file.name}…`, isFailure: false };
      await upload(set, file);
    }
    const opened = await ask("open-upload", { set });
    await refreshOverview();
    opening.value = undefined;
    showRecording(opened.recordings[0]);
  } catch (error) {
    opening.value = { text: messageOf(error), isFailure: true };
  }
}

// What the server has open, and opening more.

import { batch, computed, signal } from "@preact/signals";
import { ask, messageOf, upload } from "../api/client";
import type { Overview, Recording } from "../api/types";
import { bytes } from "../format";
import { NO_TRACES } from "./selection";
import { amend, DEFAULT_VIEW, go, view } from "./view";

export const overview = signal<Overview | undefined>(undefined);

/** What is under way, such as the opening of a file, or how it went. */
export const news = signal<{ text: string; kind: "busy" | "done" | "failure" } | undefined>(undefined);

export const recordings = computed(() => overview.value?.recordings ?? []);

export const currentRecording = computed(() => recordingWith(view.recording.value));

/** One that has been recorded over gives way to what its file now holds. */
export function recordingWith(id: number | undefined): Recording | undefined {
  return recordings.value.find((it) => id === undefined || it.id === id || it.replaces.includes(id));
}

export function kindLabel(name: string): string {
  return overview.value?.kinds.find((kind) => kind.name === name)?.label ?? name;
}

export function hasFaults(recording: Recording): boolean {
  return recording.metrics.includes("faults");
}

export function hasHeap(recording: Recording): boolean {
  return recording.metrics.some((metric) => metric === "live" || metric === "allocated");
}

export function takeOverview(fresh: Overview): void {
  batch(() => {
    overview.value = fresh;
    const [id, successor] = [view.recording.value, currentRecording.value?.id];
    if (id !== undefined && successor !== undefined && successor !== id) amend({ ...NO_TRACES, recording: successor });
  });
}

export async function refreshOverview(): Promise<void> {
  takeOverview(await ask("overview", {}));
}

export async function closeRecording(id: number): Promise<void> {
  try {
    takeOverview(await ask("close", { recording: id }));
    showRecording(recordings.value.at(-1)?.id);
  } catch (error) {
    news.value = { text: messageOf(error), kind: "failure" };
  }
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
      news.value = { text: `Opening ${file.name}…`, kind: "busy" };
      await upload(set, file);
    }
    const opened = await ask("open-upload", { set });
    await refreshOverview();
    news.value = opened.problems.length > 0 ? { text: opened.problems.join("; "), kind: "failure" } : undefined;
    showRecording(opened.recordings[0]);
  } catch (error) {
    news.value = { text: messageOf(error), kind: "failure" };
  }
}

// Following a file that is still being recorded, and noticing one that has been recorded over.

import { batch } from "@preact/signals";
import { ask } from "../api/client";
import { revision } from "../api/useAnswer";
import { overview, recordings, takeOverview } from "./recordings";
import { go, view } from "./view";

const GROWING_MILLISECONDS = 400;
const FINISHED_MILLISECONDS = 1500;

/** Rows move as the file grows, so following pauses while a node or an event is selected. */
export function isPaused(): boolean {
  return view.node.value !== undefined || view.event.value !== undefined || view.inside.value.length > 0;
}

export function resume(): void {
  go({ node: undefined, event: undefined, inside: [] });
}

export function followFiles(): void {
  async function poll(): Promise<void> {
    const before = overview.value;
    if (recordings.value.length > 0 && !document.hidden) {
      // If the server has gone, the next question says so.
      const fresh = await ask(isPaused() ? "overview" : "catch-up", {}).catch(() => undefined);
      // An answer that crossed the opening or closing of a file is out of date.
      if (fresh && overview.value === before && JSON.stringify(fresh) !== JSON.stringify(before)) {
        batch(() => {
          takeOverview(fresh);
          revision.value++;
        });
      }
    }
    const isGrowing = !overview.value || recordings.value.some(({ isGrowing }) => isGrowing);
    setTimeout(poll, isGrowing ? GROWING_MILLISECONDS : FINISHED_MILLISECONDS);
  }
  void poll();
}

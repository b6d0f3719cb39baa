// Following a file that is still being recorded.

import { ask } from "../api/client";
import { revision } from "../api/useAnswer";
import { overview, recordings } from "./recordings";
import { view } from "./view";

const POLL_MILLISECONDS = 400;

/** The ids of nodes and events change as the file grows, so following pauses while one is selected. */
export function isPaused(): boolean {
  return view.node.value !== undefined || view.event.value !== undefined || view.inside.value.length > 0;
}

export function followGrowingFiles(): void {
  async function poll(): Promise<void> {
    if (recordings.value.some(({ isGrowing }) => isGrowing) && !isPaused() && !document.hidden) {
      // If the server has gone, the next question says so.
      const fresh = await ask("catch-up", {}).catch(() => overview.value);
      if (JSON.stringify(fresh) !== JSON.stringify(overview.value)) {
        overview.value = fresh;
        revision.value++;
      }
    }
    setTimeout(poll, POLL_MILLISECONDS);
  }
  void poll();
}

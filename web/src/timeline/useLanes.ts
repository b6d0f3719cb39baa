// Fetching the lanes, and the tracks of those that are on the screen.

import type { Family, Recording } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { clamp } from "../clamp";
import type { Times } from "../state/fields";
import { view } from "../state/view";
import type { Size } from "../widgets/useSize";
import type { Plotted } from "./drawTrack";
import { FAMILIES, type LaneRow, laneKey, layOut, rowsBetween } from "./lanes";

const ALL_FAMILIES = Object.keys(FAMILIES) as Family[];
/** Lanes this near the screen are loaded too, so that scrolling finds them ready. */
const MARGIN = 200;

export interface Lanes {
  rows: LaneRow[];
  shown: LaneRow[];
  tracks: Map<string, Plotted>;
  error?: string;
  isBusy: boolean;
}

/** Each family is asked for by itself, so a slow one holds up no other. */
export function useLanes(recording: Recording, [from, to]: Times, size: Size, scrollTop: number): Lanes {
  const present = ALL_FAMILIES.filter((family) => FAMILIES[family].isIn(recording));
  const scopeOf = (family: Family) => ({ recording: recording.id, kinds: family === "faults" ? view.kinds.value : [] });
  const showsThreads = (family: Family): boolean => view.openLanes.value.some((key) => key.startsWith(`${family}.`));
  // biome-ignore-start lint/correctness/useHookAtTopLevel: the page is made anew when a recording's families change
  const headings = present.map((family) =>
    useAnswer("lanes", { scope: scopeOf(family), family, quick: !showsThreads(family) }),
  );
  const height = clamp(Math.floor(size.height / present.length), 52, 84);
  const rows = layOut(
    present.map((family, index) => [family, headings[index]?.value]),
    view.openLanes.value,
    height,
  );
  const shown = rowsBetween(rows, scrollTop - MARGIN, scrollTop + size.height + MARGIN);
  const answers = present.map((family) => {
    const lanes = shown.filter((row) => row.family === family).map(({ lane }) => lane);
    const buckets = Math.round(size.width / (FAMILIES[family].isLevel ? 1 : 2.5));
    const scope = { ...scopeOf(family), from, to };
    return useAnswer("tracks", buckets > 0 && lanes.length > 0 ? { scope, family, lanes, buckets } : null);
  });
  // biome-ignore-end lint/correctness/useHookAtTopLevel: as above

  const tracks = new Map<string, Plotted>();
  for (const { value: grid, asked } of answers) {
    for (const [index, track] of grid?.tracks.entries() ?? []) {
      if (grid && asked) tracks.set(laneKey(asked.family, asked.lanes[index] ?? {}), { grid, track });
    }
  }
  const all = [...headings, ...answers];
  return {
    rows,
    shown,
    tracks,
    error: all.find(({ error }) => error)?.error,
    isBusy: all.some(({ isBusy }) => isBusy),
  };
}

// Which lanes there are, where each lies, and what a box over some of them selects.

import type { Family, Lane, LaneHeading, Recording } from "../api/types";
import { bytes, count, counted } from "../format";

interface FamilyLook {
  title: string;
  isIn(recording: Recording): boolean;
  /** The call tree's metrics that go with it, the usual one first. */
  metrics: string[];
  /** Formats the figure beside a lane's name. */
  summary(figure: number): string;
  /** Formats the value at the top of a lane's scale. */
  scale(value: number): string;
  /** A level is drawn as an area, and anything else as bars. */
  isLevel: boolean;
}

export const FAMILIES: Record<Family, FamilyLook> = {
  faults: {
    title: "Page Faults",
    isIn: ({ metrics }) => metrics.includes("faults"),
    metrics: ["fault-time", "faults"],
    summary: (figure) => counted(figure, "fault"),
    scale: count,
    isLevel: false,
  },
  heap: {
    title: "Live Heap",
    isIn: ({ metrics }) => metrics.includes("live"),
    metrics: ["live"],
    summary: (figure) => `peak ${bytes(figure)}`,
    scale: bytes,
    isLevel: true,
  },
  rss: {
    title: "RSS",
    isIn: ({ hasRss }) => hasRss,
    metrics: ["resident"],
    summary: (figure) => `peak ${bytes(figure)}`,
    scale: bytes,
    isLevel: true,
  },
  "allocation-rate": {
    title: "Allocation Rate",
    isIn: ({ hasAllocationRate }) => hasAllocationRate,
    metrics: ["allocated", "temporary"],
    summary: (figure) => `${bytes(figure)} in all`,
    scale: (value) => `${bytes(value)}/s`,
    isLevel: false,
  },
};

export interface LaneRow {
  /** Its name in the URL. */
  key: string;
  family: Family;
  /** Missing while it loads. */
  heading?: LaneHeading;
  lane: Lane;
  depth: number;
  isOpen: boolean | null;
  top: number;
  height: number;
}

const CHILD_HEIGHT = 42;

export function laneKey(family: Family, { pid, tid }: Lane): string {
  return [family, pid, tid].filter((part) => part !== undefined).join(".");
}

/** `height` is that of a family's own lane. */
export function layOut(families: [Family, LaneHeading | undefined][], openKeys: string[], height: number): LaneRow[] {
  const rows: LaneRow[] = [];
  function add(family: Family, heading: LaneHeading | undefined, depth: number): void {
    const [lane, last] = [heading?.lane ?? {}, rows.at(-1)];
    const [key, top] = [laneKey(family, lane), last ? last.top + last.height : 0];
    // The heap's threads are loaded only once a process is opened.
    const hasChildren = Boolean(heading?.children.length) || (family === "heap" && depth === 1);
    const isOpen = hasChildren ? openKeys.includes(key) : null;
    rows.push({ key, family, heading, lane, depth, isOpen, top, height: depth === 0 ? height : CHILD_HEIGHT });
    for (const child of (isOpen && heading?.children) || []) add(family, child, depth + 1);
  }
  for (const [family, heading] of families) add(family, heading, 0);
  return rows;
}

export function rowsBetween(rows: LaneRow[], top: number, bottom: number): LaneRow[] {
  return rows.filter((row) => row.top <= bottom && row.top + row.height > top);
}

/** The processes and threads of some lanes, as `--pid` and `--tid` would select them. Empty lists select all. */
export function membersOf(rows: LaneRow[]): { pids: number[]; tids: number[] } {
  const unique = (ids: (number | undefined)[]): number[] => [...new Set(ids)].filter((id) => id !== undefined);
  if (rows.some(({ depth }) => depth === 0)) return { pids: [], tids: [] };
  const wholePids = unique(rows.filter(({ depth }) => depth === 1).map(({ lane }) => lane.pid));
  if (rows.every(({ lane }) => wholePids.some((pid) => pid === lane.pid))) return { pids: wholePids, tids: [] };
  const threads = rows.flatMap(({ lane, heading }) => [lane, ...(heading?.children ?? []).map((child) => child.lane)]);
  return { pids: unique(threads.map(({ pid }) => pid)), tids: unique(threads.map(({ tid }) => tid)) };
}

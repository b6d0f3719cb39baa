// The box that selects a stretch of time on some lanes.

import type { JSX } from "preact";
import type { Recording } from "../api/types";
import { clamp } from "../clamp";
import { duration } from "../format";
import type { Times } from "../state/fields";
import { go, view } from "../state/view";
import { currentMetric, SITES_METRIC } from "../tree/question";
import { FAMILIES, type LaneRow, membersOf } from "./lanes";
import { shareOf } from "./viewport";

/** The tabs that can describe the heap. Selecting a heap lane switches any other tab to the call tree. */
const HEAP_TABS = ["", "summary", "over-time", "sites", "functions", "rss", "growth", "churn"];

export interface Box {
  range: Times;
  /** The lanes that the box covers. */
  rows: LaneRow[];
}

/** Whether a lane is selected, or is closed over one that is. */
function isSelected({ lane: { pid, tid }, isOpen }: LaneRow): boolean {
  const [pids, tids] = [view.pids.value, view.tids.value];
  if (pid === undefined) return !isOpen;
  if (pids.length > 0 && !pids.includes(pid)) return false;
  return tids.length === 0 || (tid === undefined ? !isOpen : tids.includes(tid));
}

/** Lanes open, close and change places, so the selected ones may no longer be neighbours. */
export function selectedBoxes(rows: LaneRow[]): Box[] {
  const [range, boxes] = [view.range.value, [] as Box[]];
  if (!range) return [];
  if (view.pids.value.length + view.tids.value.length === 0) {
    const [first = -1, last = -1] = view.box.value.map((key) => rows.findIndex((row) => row.key === key));
    return [{ range, rows: first < 0 || last < first ? rows : rows.slice(first, last + 1) }];
  }
  const families = view.box.value.map((key) => key.split(".")[0]);
  for (const [place, row] of rows.entries()) {
    if (!isSelected(row) || (families.length > 0 && !families.includes(row.family))) continue;
    const run = boxes.at(-1)?.rows;
    if (run && run.at(-1) === rows[place - 1]) run.push(row);
    else boxes.push({ range, rows: [row] });
  }
  return boxes;
}

/** The details follow the lanes: a box on the heap alone brings up the heap's call tree. */
export function select({ range, rows }: Box, recording: Recording): void {
  const metrics = rows.flatMap(({ family }) => FAMILIES[family].metrics).filter((it) => recording.metrics.includes(it));
  const shown = currentMetric([recording], view.tab.value === "sites" ? SITES_METRIC : undefined);
  const metric = metrics.includes(shown) ? undefined : metrics[0];
  const leavesFaults = metrics.length > 0 && !metrics.includes("faults") && !HEAP_TABS.includes(view.tab.value);
  go({
    range,
    event: undefined,
    at: /^\d/.test(view.at.value) ? "" : view.at.value,
    // The comparison follows the selection again.
    base: undefined,
    beforeAt: "",
    afterAt: "",
    ...membersOf(rows),
    box: [rows[0]?.key ?? "", rows.at(-1)?.key ?? ""],
    metric: metric ?? view.metric.value,
    tab: leavesFaults ? "call-tree" : view.tab.value,
  });
}

export function SelectionBox({ box: { range, rows }, times }: { box: Box; times: Times }): JSX.Element {
  const [left = 0, right = 0] = range.map((time) => clamp(shareOf(times, time), -0.01, 1.01) * 100);
  const height = rows.reduce((sum, row) => sum + row.height, 0);
  const style = { left: `${left}%`, width: `${right - left}%`, top: `${rows[0]?.top}px`, height: `${height}px` };
  return (
    <div class="selection-box" style={style}>
      {right > 0 && left < 100 && <span>{duration(range[1] - range[0])}</span>}
    </div>
  );
}

// The call tree that the view asks for.

import type { Recording, SideQuestion, TreeQuestion } from "../api/types";
import { selectedScope } from "../state/selection";
import { view } from "../state/view";
import type { Option } from "../widgets/controls";

const METRICS: Option<string>[] = [
  { value: "fault-time", label: "Fault time" },
  { value: "faults", label: "Fault count" },
  { value: "live", label: "Live heap" },
  { value: "allocated", label: "Allocated" },
  { value: "temporary", label: "Temporary" },
  { value: "mapped", label: "Mapped" },
  { value: "resident", label: "Resident" },
  { value: "pss", label: "Resident, each page once" },
];

/** What the sites are of, until a metric is chosen. */
export const SITES_METRIC = "live";

export function isOfFaults(metric: string): boolean {
  return metric.startsWith("fault");
}

/** Whether it describes one moment, and not a stretch of time. */
export function isLevel(metric: string): boolean {
  return ["live", "mapped", "resident", "pss"].includes(metric);
}

/** What is counted under a node. Resident memory has bytes only. */
export function nounOf(metric: string): string | undefined {
  if (metric === "resident" || metric === "pss") return undefined;
  return isOfFaults(metric) ? "fault" : metric === "mapped" ? "mapping" : "block";
}

/** The metrics that all of these recordings hold. */
export function metricsOf(recordings: Recording[]): Option<string>[] {
  return METRICS.filter(({ value }) => recordings.every(({ metrics }) => metrics.includes(value)));
}

export function currentMetric(recordings: Recording[], usual = "fault-time"): string {
  const held = metricsOf(recordings).map(({ value }) => value);
  return [view.metric.value, usual, ...held].find((metric) => held.includes(metric)) ?? usual;
}

/** A tree of these measurements, under the view's options and filters. */
export function treeOf(metric: string, measured: SideQuestion, base?: SideQuestion): TreeQuestion {
  const shows = (level: string): boolean => !view.hiddenLevels.value.includes(level);
  return {
    measured,
    base,
    metric,
    blocks: view.blocks.value,
    byProcess: shows("process"),
    byKind: shows("operation"),
    byThread: shows("thread"),
    invert: view.invert.value,
    hideSystem: view.hideSystem.value,
    cutSymbols: view.cutSymbols.value,
    cutLibraries: view.cutLibraries.value,
    keyword: view.keyword.value,
    ...(base || !nounOf(metric) ? {} : { leastCount: view.leastCount.value, greatestCount: view.greatestCount.value }),
  };
}

/** The moment at which a level is read. A change is measured over the selected time, so it needs one. */
export function currentMoment(): "peak" | "end" | "change" {
  if (view.at.value === "change" && view.range.value) return "change";
  return view.at.value === "end" ? "end" : "peak";
}

export function selectedTree(recording: Recording, usual?: string): TreeQuestion {
  const [metric, scope, at] = [currentMetric([recording], usual), selectedScope(recording), currentMoment()];
  if (!isLevel(metric)) return treeOf(metric, { scope });
  return at === "change" ? treeOf(metric, { scope }, { scope, at: scope.from }) : treeOf(metric, { scope, at });
}

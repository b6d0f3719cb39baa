// The call tree that the view asks for.

import type { Recording, Scope, SideQuestion, TreeQuestion, Whose } from "../api/types";
import { selectedScope } from "../state/selection";
import { view } from "../state/view";
import type { Option } from "../widgets/controls";

const METRICS: Option<string>[] = [
  { value: "fault-time", label: "Fault time" },
  { value: "faults", label: "Fault count" },
  { value: "live", label: "Live heap" },
  { value: "allocated", label: "Allocated" },
  { value: "temporary", label: "Temporary" },
  { value: "leaked", label: "Leaked" },
  { value: "retained", label: "Held" },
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
  return ["live", "mapped", "resident", "pss"].includes(metric) || isOfScans(metric);
}

function isOfScans(metric: string): boolean {
  return metric === "leaked" || metric === "retained";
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

/** The other stacks that a metric can be shown under. */
export function otherStacksOf(metric: string): Whose | undefined {
  if (metric === "retained") return "allocator";
  return isOfFaults(metric) ? "owner" : nounOf(metric) ? undefined : "toucher";
}

export function currentWhose(metric: string): Whose | undefined {
  return view.whose.value === otherStacksOf(metric) ? otherStacksOf(metric) : undefined;
}

/** What the tree opens down to, and marks. */
export function soughtName(): string {
  return view.keyword.value || (view.through.value[0] ?? "");
}

/** A tree of these measurements, under the view's options and filters. */
export function treeOf(metric: string, measured: SideQuestion, base?: SideQuestion): TreeQuestion {
  const shows = (level: string): boolean => !view.hiddenLevels.value.includes(level);
  return {
    measured,
    base,
    metric,
    blocks: view.blocks.value,
    whose: currentWhose(metric),
    byProcess: shows("process"),
    byKind: shows("operation"),
    // A root belongs to no thread, so its blocks are not split by who allocated them.
    byThread: shows("thread") && (metric !== "retained" || currentWhose(metric) === "allocator"),
    invert: view.invert.value,
    hideSystem: view.hideSystem.value,
    showInterpreter: view.showInterpreter.value,
    cutSymbols: view.cutSymbols.value,
    cutLibraries: view.cutLibraries.value,
    sparesStarters: true,
    path: view.through.value,
    keyword: view.keyword.value,
    ...(base || !nounOf(metric) ? {} : { leastCount: view.leastCount.value, greatestCount: view.greatestCount.value }),
  };
}

/** `born` is the blocks born in the selected time, at its end. `unfreed` is the same at the end of the recording. */
export type Moment = "peak" | "end" | "change" | "born" | "unfreed" | number;

/** The moment at which a level is read. Some need a selected time. */
export function currentMoment(metric: string): Moment {
  const at = view.at.value;
  if (/^\d+$/.test(at)) return Number(at);
  if (at === "change" && view.range.value) return at;
  if ((at === "born" || at === "unfreed") && view.range.value && metric === "live") return at;
  if (at === "end" || at === "peak") return at;
  return isOfScans(metric) ? "end" : "peak";
}

/** The selection, adjusted so that a level is read at its peak, at its end, or as the change over it. */
export function selectedLevel(recording: Recording, metric: string): { scope: Scope; at: "peak" | "end" | "change" } {
  const [scope, at] = [selectedScope(recording), isLevel(metric) ? currentMoment(metric) : "end"];
  if (typeof at === "number") return { scope: { ...scope, from: undefined, to: at }, at: "end" };
  if (at !== "born" && at !== "unfreed") return { scope, at };
  const born: [number, number] = [scope.from ?? 0, scope.to ?? 0];
  return { scope: { ...scope, from: undefined, to: at === "born" ? scope.to : undefined, born }, at: "end" };
}

export function selectedTree(recording: Recording, usual?: string): TreeQuestion {
  const metric = currentMetric([recording], usual);
  const { scope, at } = selectedLevel(recording, metric);
  return at === "change" ? treeOf(metric, { scope }, { scope, at: scope.from }) : treeOf(metric, { scope, at });
}

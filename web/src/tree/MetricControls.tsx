import type { JSX } from "preact";
import type { Recording } from "../api/types";
import { go, view } from "../state/view";
import { Select } from "../widgets/controls";
import { currentMetric, currentMoment, isLevel, isOfFaults, metricsOf, nounOf } from "./question";

const UNITS = [
  { value: false, label: "Bytes" },
  { value: true, label: "Blocks" },
];
const MOMENTS = [
  { value: "peak", label: "At peak" },
  { value: "end", label: "At end" },
  { value: "change", label: "Change" },
];

export function MetricChoice({ recordings, metric }: { recordings: Recording[]; metric: string }): JSX.Element {
  return (
    <>
      <Select label="Metric" options={metricsOf(recordings)} value={metric} onChange={(metric) => go({ metric })} />
      {!isOfFaults(metric) && nounOf(metric) && (
        <Select label="Unit" options={UNITS} value={view.blocks.value} onChange={(blocks) => go({ blocks })} />
      )}
    </>
  );
}

/** What to measure in the selection. */
export function MetricControls({ recording, usual }: { recording: Recording; usual?: string }): JSX.Element {
  const metric = currentMetric([recording], usual);
  const moments = MOMENTS.filter(({ value }) => value !== "change" || view.range.value);
  return (
    <>
      <MetricChoice recordings={[recording]} metric={metric} />
      {isLevel(metric) && (
        <Select label="Moment" options={moments} value={currentMoment()} onChange={(at) => go({ at })} />
      )}
    </>
  );
}

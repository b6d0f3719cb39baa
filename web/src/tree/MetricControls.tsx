import type { JSX } from "preact";
import type { Recording } from "../api/types";
import { instant } from "../format";
import { hasFaults } from "../state/recordings";
import { go, view } from "../state/view";
import { type Option, Select } from "../widgets/controls";
import {
  currentMetric,
  currentMoment,
  currentWhose,
  isLevel,
  isOfFaults,
  metricsOf,
  nounOf,
  otherStacksOf,
} from "./question";

const UNITS = [
  { value: false, label: "Bytes" },
  { value: true, label: "Blocks" },
];
const STACKS = {
  owner: ["By who faulted", "By who allocated"],
  allocator: ["By holder", "By who allocated"],
  toucher: ["By who allocated", "By toucher"],
};

function momentsOf(metric: string): Option<string>[] {
  const [at, hasRange] = [currentMoment(metric), view.range.value !== undefined];
  const hasBirths = hasRange && metric === "live";
  const moments = [
    // A thread's own peak, which its lane shows, may be at another time.
    { value: "peak", label: view.tids.value.length > 0 ? "At the process's peak" : "At peak" },
    { value: "end", label: "At end" },
    hasRange && { value: "change", label: "Change" },
    hasBirths && { value: "born", label: "Born in it, live at its end" },
    hasBirths && { value: "unfreed", label: "Born in it, never freed" },
    typeof at === "number" && { value: `${at}`, label: `At ${instant(at)}` },
  ];
  return moments.filter((moment) => moment !== false);
}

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

interface Props {
  recording: Recording;
  usual?: string;
  /** It has only the stacks that a metric usually has. */
  isPlain?: boolean;
}

/** What to measure in the selection. */
export function MetricControls({ recording, usual, isPlain }: Props): JSX.Element {
  const metric = currentMetric([recording], usual);
  const other = !isPlain && (hasFaults(recording) || metric === "retained") && otherStacksOf(metric);
  return (
    <>
      <MetricChoice recordings={[recording]} metric={metric} />
      {isLevel(metric) && (
        <Select
          label="Moment"
          options={momentsOf(metric)}
          value={`${currentMoment(metric)}`}
          onChange={(at) => go({ at })}
        />
      )}
      {other && (
        <Select
          label="Stacks"
          options={STACKS[other].map((label, place) => ({ value: place === 0 ? "" : other, label }))}
          value={currentWhose(metric) ?? ""}
          onChange={(whose) => go({ whose })}
        />
      )}
    </>
  );
}

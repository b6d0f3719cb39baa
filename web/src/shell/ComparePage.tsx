// Two recordings, or two moments of one, side by side.

import type { JSX } from "preact";
import type { Recording, SideQuestion, TreeQuestion } from "../api/types";
import { Details } from "../details/Details";
import type { Tab } from "../details/tabs";
import { currentRecording, recordings, recordingWith } from "../state/recordings";
import { NO_TRACES } from "../state/selection";
import { go, view } from "../state/view";
import { CallTree } from "../tree/CallTree";
import { FunctionStack, Functions } from "../tree/Functions";
import { SelectedStack } from "../tree/HeaviestStack";
import { MetricChoice } from "../tree/MetricControls";
import { currentMetric, isLevel, isOfFaults, treeOf } from "../tree/question";
import { parseTime } from "../typed";
import { Select } from "../widgets/controls";
import { Icon } from "../widgets/Icon";
import { Problem } from "../widgets/Status";
import { KindFilter } from "./KindFilter";

const TABS: Tab<{ tree: TreeQuestion }>[] = [
  { id: "call-tree", label: "Call Tree", Main: CallTree, Side: SelectedStack },
  { id: "functions", label: "Top Functions", Main: Functions, Side: FunctionStack },
];

interface Operand {
  recording: Recording;
  /** `peak`, `end` or a time. */
  at: string;
}

/**
 * By default the ends of the selection, or the current recording and the one before it, or the last two. The only
 * recording is compared with its own middle. A choice that is no longer open gives way to those.
 */
function chosenRecordings(): (Recording | undefined)[] {
  const [all, current] = [recordings.value, currentRecording.value];
  const base = view.base.value === undefined ? undefined : recordingWith(view.base.value);
  if (base) return [base, current ?? all.at(-1)];
  if (current && view.range.value) return [current, current];
  const after = (current && all.indexOf(current)) || all.length - 1;
  return [all[Math.max(0, after - 1)], all[after]];
}

function operands(): [Operand, Operand] | undefined {
  const [before, after] = chosenRecordings();
  if (!before || !after) return undefined;
  const [from, to] = view.range.value ?? [Math.round(after.duration / 2e6) * 1e6];
  const hasPeak = isLevel(currentMetric([before, after], "live"));
  function moment(chosen: string, time: number | undefined): string {
    const usual =
      before !== after ? "peak" : time === undefined ? "end" : `${(time / 1e9).toFixed(9).replace(/\.?0+$/, "")}s`;
    return (chosen || usual) === "peak" && !hasPeak ? "end" : chosen || usual;
  }
  return [
    { recording: before, at: moment(view.beforeAt.value, from) },
    { recording: after, at: moment(view.afterAt.value, to) },
  ];
}

/** The side, or what is wrong with its moment. */
function sideOf({ recording, at: text }: Operand): SideQuestion | string {
  const scope = { recording: recording.id, kinds: view.kinds.value };
  if (text === "peak" || text === "end") return { scope, at: text };
  const { value: at, problem } = parseTime(text);
  return problem === undefined ? { scope, at } : `a moment is peak, end, or a time, and “${text}” is none: ${problem}`;
}

interface PickerProps {
  label: string;
  operand: Operand;
  isAtMoment: boolean;
  onRecording(id: number): void;
  onMoment(at: string): void;
}

function Picker({ label, operand, isAtMoment, onRecording, onMoment }: PickerProps): JSX.Element {
  const options = recordings.value.map(({ id, name }) => ({ value: id, label: name }));
  return (
    <span class="operand">
      <b>{label}</b>
      <Select label={label} options={options} value={operand.recording.id} onChange={onRecording} />
      {isAtMoment ? "at" : "until"}
      <input
        key={operand.at}
        type="text"
        aria-label={`${label}: moment`}
        title={isAtMoment ? "peak, end, or a time such as 1.5s" : "end, or a time such as 1.5s"}
        defaultValue={operand.at}
        onChange={({ currentTarget }) => onMoment(currentTarget.value.trim())}
      />
    </span>
  );
}

export function ComparePage(): JSX.Element {
  const [before, after] = operands() ?? [];
  if (!before || !after) return <Problem message="no recording is open" />;
  const both = [before.recording, after.recording];
  const [metric, base, measured] = [currentMetric(both, "live"), sideOf(before), sideOf(after)];
  const choose = (base: number, recording: number, beforeAt = "", afterAt = ""): void =>
    go({ ...NO_TRACES, base, recording, beforeAt, afterAt });
  return (
    <>
      <div class="toolbar page-bar">
        <Picker
          label="Before"
          operand={before}
          isAtMoment={isLevel(metric)}
          onRecording={(id) => choose(id, after.recording.id)}
          onMoment={(beforeAt) => go({ beforeAt })}
        />
        <button
          type="button"
          class="button quiet square"
          aria-label="Swap"
          title="Swap"
          onClick={() => choose(after.recording.id, before.recording.id, after.at, before.at)}
        >
          <Icon name="swap" />
        </button>
        <Picker
          label="After"
          operand={after}
          isAtMoment={isLevel(metric)}
          onRecording={(id) => choose(before.recording.id, id)}
          onMoment={(afterAt) => go({ afterAt })}
        />
        <MetricChoice recordings={both} metric={metric} />
        {isOfFaults(metric) && <KindFilter kinds={[...new Set(both.flatMap(({ kinds }) => kinds))]} />}
      </div>
      <div class="panel">
        {typeof base !== "string" && typeof measured !== "string" ? (
          <Details tabs={TABS} given={{ tree: treeOf(metric, measured, base) }} />
        ) : (
          <Problem message={String(typeof base === "string" ? base : measured)} />
        )}
      </div>
    </>
  );
}

export function comparedRecordings(): Recording[] {
  return [...new Set(operands()?.map(({ recording }) => recording))];
}

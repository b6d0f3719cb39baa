import type { ComponentChildren, JSX } from "preact";
import type { Recording } from "../api/types";
import { Details } from "../details/Details";
import { TABS } from "../details/tabs";
import { count, stretch } from "../format";
import { ScanButton } from "../record/ScanButton";
import { isPaused, resume } from "../state/following";
import { hasHeap } from "../state/recordings";
import { NO_SELECTION } from "../state/selection";
import { go, view } from "../state/view";
import { Timeline } from "../timeline/Timeline";
import { ShownAbove, VoidingCaveats } from "../widgets/Caveats";
import { Tag } from "../widgets/controls";
import { Split } from "../widgets/Split";
import { KindFilter } from "./KindFilter";

function members(ids: number[], one: string, many: string): string {
  return ids.length === 1 ? `${one} ${ids[0]}` : `${count(ids.length)} ${many}`;
}

function Selection(): JSX.Element {
  const [range, pids, tids] = [view.range.value, view.pids.value, view.tids.value];
  const who =
    tids.length > 0 ? members(tids, "thread", "threads") : pids.length > 0 && members(pids, "process", "processes");
  if (!range && !who) return <span class="clipped hint">Drag over the lanes to select</span>;
  return (
    <Tag undo="Clear the selection" onUndo={() => go(NO_SELECTION)}>
      {[range && stretch(...range, (range[1] - range[0]) / 100), who].filter(Boolean).join(" · ")}
    </Tag>
  );
}

function FileState({ recording }: { recording: Recording }): ComponentChildren {
  if (recording.isCutShort) {
    return (
      <span class="badge doubtful" title="The file has no end, and nothing is writing to it.">
        Cut short
      </span>
    );
  }
  if (!recording.isGrowing) return null;
  return (
    <span class="badge" title="The page follows the file as it grows, except while a node or an event is selected.">
      {isPaused() ? <span>Paused</span> : <span>Live</span>}
      {isPaused() && (
        <button type="button" class="link" onClick={resume}>
          Resume
        </button>
      )}
    </span>
  );
}

export function TracePage({ recording }: { recording: Recording }): JSX.Element {
  const details = (
    <ShownAbove.Provider value={recording.caveats}>
      <Details tabs={TABS} given={{ recording }}>
        <Selection />
      </Details>
    </ShownAbove.Provider>
  );
  return (
    <>
      <div class="toolbar page-bar">
        <code class="clipped command" title={recording.command}>
          {recording.command}
        </code>
        <FileState recording={recording} />
        {recording.isGrowing && hasHeap(recording) && recording.quality.samplePeriod === null && (
          <ScanButton recording={recording.id} look="button" />
        )}
        <KindFilter kinds={recording.kinds} />
      </div>
      <VoidingCaveats caveats={recording.caveats} />
      <Split
        label="Resize the timeline"
        direction="column"
        share={0.33}
        first={<Timeline recording={recording} />}
        second={details}
      />
    </>
  );
}

// The swimlanes under their ruler, and all that the pointer and the keys do there.

import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Recording } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { clamp } from "../clamp";
import { chosenLead } from "../explain/finding";
import { duration as showDuration } from "../format";
import type { Times } from "../state/fields";
import { ALL_EVENTS, NO_SELECTION } from "../state/selection";
import { amend, go, view } from "../state/view";
import { drag } from "../widgets/drag";
import { Problem } from "../widgets/Status";
import { type Point, Tooltip } from "../widgets/Tooltip";
import { useKeys } from "../widgets/useKeys";
import { useSize } from "../widgets/useSize";
import { spanAt } from "./drawTrack";
import { Lane } from "./Lane";
import { BucketTip, FaultTip } from "./LaneTip";
import { FAMILIES, type LaneRow, rowsBetween } from "./lanes";
import { Ruler } from "./Ruler";
import { type Box, SelectionBox, select, selectedBoxes } from "./SelectionBox";
import { useLanes } from "./useLanes";
import { fitted, panned, shareOf, timeAt, zoomed } from "./viewport";

const HEADING_WIDTH = 216;
const KEY_ZOOM = 1.5;
const KEY_PAN = 0.12;
/** A pointer that has moved less than this many pixels has clicked. */
const CLICK_SLOP = 4;

/** The selected fault, or the time of the chosen finding. */
function Mark({ at, times }: { at: Times; times: Times }): JSX.Element {
  const [left = 0, right = 0] = at.map((time) => clamp(shareOf(times, time), -1, 0.9995) * 100);
  return <i class="event-mark" style={{ left: `${left}%`, width: `${right - left}%` }} />;
}

export function Timeline({ recording }: { recording: Recording }): JSX.Element {
  const duration = Math.max(recording.duration, 1e6);
  const currentTimes = (): Times => {
    const [from, to] = view.zoom.value ?? [0, duration];
    return fitted(from, to - from, duration);
  };
  const [times, scroller] = [currentTimes(), useRef<HTMLDivElement>(null)];
  const size = useSize(scroller);
  const width = Math.max(0, size.width - HEADING_WIDTH);
  const [scrollTop, setScrollTop] = useState(0);
  const [pointer, setPointer] = useState<Point | undefined>(undefined);
  const [draft, setDraft] = useState<Box | undefined>(undefined);
  const { rows, shown, tracks, error, isBusy } = useLanes(recording, times, { ...size, width }, scrollTop);

  /** As a share of the tracks' width, and in pixels from the top of the first lane. */
  function locate({ clientX, clientY }: Point): { share: number; y: number } {
    const { left, top } = scroller.current?.getBoundingClientRect() ?? { left: 0, top: 0 };
    return { share: (clientX - left - HEADING_WIDTH) / width, y: clientY - top + (scroller.current?.scrollTop ?? 0) };
  }

  const spot = pointer && locate(pointer);
  const hovered = spot && spot.share >= 0 && !draft ? rowsBetween(rows, spot.y, spot.y)[0] : undefined;
  const [time, plotted] = [timeAt(times, spot?.share ?? 0), tracks.get(hovered?.key ?? "")];
  const pixel = { from: time, to: time + Math.ceil((times[1] - times[0]) / width) };
  const scope = { recording: recording.id, kinds: view.kinds.value, ...pixel };
  const isDropped = hovered !== undefined && !FAMILIES[hovered.family].isLevel && time < recording.detailFrom;
  const probe = useAnswer("probe", hovered?.family === "faults" && !isDropped ? { scope, lane: hovered.lane } : null);

  const id = view.tab.value === "events" ? view.event.value : undefined;
  const marked = useAnswer("event", id === undefined ? null : { recording: recording.id, id }).value?.event;
  const mark: Times | null | undefined = marked
    ? [marked.start, marked.start + marked.duration]
    : chosenLead.value?.times;

  const show = (next: Times): void => amend({ zoom: next[1] - next[0] < duration ? next : undefined });
  const zoom = (factor: number, at = pointer): void =>
    show(zoomed(currentTimes(), factor, at ? clamp(locate(at).share, 0, 1) : 0.5, duration));
  const pan = (share: number): void => show(panned(currentTimes(), share, duration));
  useKeys({
    w: () => zoom(1 / KEY_ZOOM),
    s: () => zoom(KEY_ZOOM),
    a: () => pan(-KEY_PAN),
    d: () => pan(KEY_PAN),
    v: () => select({ range: currentTimes(), rows: focusedRows() }, recording),
    z: () => go({ zoom: view.range.value }),
    "0": () => go({ zoom: undefined }),
    Escape: () => go(NO_SELECTION),
  });

  /** The lane that has the keyboard's focus, or else all. */
  function focusedRows(): LaneRow[] {
    const key = document.querySelector<HTMLElement>(".lane:has(:focus-visible)")?.dataset.lane;
    return rows.filter((row) => key === undefined || row.key === key);
  }

  function onWheel(event: WheelEvent): void {
    if (locate(event).share < 0) return;
    event.preventDefault();
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (isSideways || event.shiftKey) pan((isSideways ? event.deltaX : event.deltaY) / width);
    else zoom(Math.exp(clamp(event.deltaY, -200, 200) * (event.ctrlKey ? 0.01 : 0.003)), event);
  }

  function startPan(start: PointerEvent): void {
    drag(start, ({ clientX }) => show(panned(times, (start.clientX - clientX) / width, duration)));
  }

  /** The selection goes even if a fault was clicked, since it might hide that from the events. */
  function onClick(at: Point): void {
    const { share, y } = locate(at);
    const [row] = rowsBetween(rows, y, y);
    const near: Times = [timeAt(times, share - 1 / width), timeAt(times, share + 1 / width)];
    const span = row && spanAt(tracks.get(row.key)?.track.spans ?? [], row, near, y - row.top);
    go({ ...NO_SELECTION, ...(span && { ...ALL_EVENTS, tab: "events", event: span[3] }) });
  }

  function onPointerDown(start: PointerEvent): void {
    const { share } = locate(start);
    if (share < 0 || share > 1 || start.button > 1) return;
    if (start.shiftKey || start.button === 1) startPan(start);
    else startBox(start);
  }

  function startBox(start: PointerEvent): void {
    const anchor = locate(start);
    function boxTo(end: PointerEvent): Box | undefined {
      if (Math.abs(end.clientX - start.clientX) < CLICK_SLOP) return undefined;
      const { share, y } = locate(end);
      const [a, b] = [timeAt(times, anchor.share), timeAt(currentTimes(), clamp(share, 0, 1))];
      const covered = rowsBetween(rows, Math.min(anchor.y, y), Math.max(anchor.y, y));
      return covered.length > 0 && a !== b ? { range: [Math.min(a, b), Math.max(a, b)], rows: covered } : undefined;
    }
    function finish(end: PointerEvent): void {
      const box = boxTo(end);
      setDraft(undefined);
      if (box) select(box, recording);
      else onClick(end);
    }
    drag(start, (event) => setDraft(boxTo(event)), finish);
  }

  const [boxes, last] = [draft ? [draft] : selectedBoxes(rows), rows.at(-1)];
  return (
    <section
      class="timeline panel"
      aria-label="Timeline"
      aria-busy={isBusy}
      style={{ "--heading": `${HEADING_WIDTH}px` }}
      onWheel={onWheel}
      onPointerMove={({ clientX, clientY }) => setPointer({ clientX, clientY })}
      onPointerLeave={() => setPointer(undefined)}
    >
      <div class="ruler">
        <div class="ruler-heading">
          {showDuration(times[1] - times[0])}
          {view.zoom.value && (
            <>
              {" of "}
              {showDuration(duration)}
              <button type="button" class="link" onClick={() => go({ zoom: undefined })}>
                Show all
              </button>
            </>
          )}
        </div>
        <div class="ruler-scale" onPointerDown={startPan}>
          <Ruler times={times} duration={duration} selected={draft?.range ?? view.range.value} width={width} />
        </div>
      </div>
      <div ref={scroller} class="lanes" onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}>
        <div style={{ height: `${last ? last.top + last.height : 0}px` }} onPointerDown={onPointerDown}>
          {shown.map((row) => (
            <Lane
              key={row.key}
              row={row}
              plotted={tracks.get(row.key)}
              times={times}
              width={width}
              droppedUntil={recording.detailFrom}
            />
          ))}
          <div class="over-tracks">
            {boxes.map((box) => (
              <SelectionBox key={box.rows[0]?.key} box={box} times={times} />
            ))}
            {mark && <Mark at={mark} times={times} />}
            {hovered && spot && <i class="hairline" style={{ left: `${spot.share * 100}%` }} />}
          </div>
        </div>
      </div>
      {error && <Problem message={error} />}
      {pointer && probe.value && (
        <FaultTip at={pointer} time={time} probe={probe.value} showsSpans={Boolean(plotted?.track.spans)} />
      )}
      {pointer && isDropped && (
        <Tooltip at={pointer}>The events of this time were dropped, and only their totals are left.</Tooltip>
      )}
      {pointer && plotted && !isDropped && hovered?.family !== "faults" && (
        <BucketTip at={pointer} time={time} {...plotted} />
      )}
    </section>
  );
}

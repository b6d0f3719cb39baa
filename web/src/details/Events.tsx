// The faults one by one, and the side panel of the one that is selected.

import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { csvAddress } from "../api/client";
import type { EventSort, FaultEvent, Frame } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { clamp } from "../clamp";
import { bytes, counted, duration, fileName, instant } from "../format";
import { kindLabel } from "../state/recordings";
import { ALL_EVENTS, selectedScope } from "../state/selection";
import { amend, go, view } from "../state/view";
import { CaveatFooter, caveatsOf, VoidingCaveats } from "../widgets/Caveats";
import { CsvLink, Swatch, Tag } from "../widgets/controls";
import { Empty, Status } from "../widgets/Status";
import { type Column, parseOrder, Table } from "../widgets/Table";
import { Fact } from "../widgets/Tooltip";
import { usePaging } from "../widgets/useScroll";
import { NoFaults } from "./NoFaults";
import { StackFrame } from "./StackFrame";
import type { TabProps } from "./tabs";

/** The server sends single faults only for a view as short as this. */
const LONGEST_VIEW_OF_SPANS = 20e6;

function placeOf({ file, offset }: FaultEvent): string {
  return offset === null ? file : `${fileName(file)}+${offset}`;
}

const COLUMNS: Column<FaultEvent, EventSort>[] = [
  {
    title: "Start Time",
    sort: "start",
    width: "132px",
    startsAscending: true,
    exact: ({ start }) => start,
    show: ({ start }) => instant(start, 1),
  },
  {
    title: "Duration",
    sort: "duration",
    width: "96px",
    exact: (it) => it.duration,
    show: (it) => duration(it.duration),
  },
  {
    title: "Thread",
    sort: "thread",
    width: "minmax(110px, 1fr)",
    show: (it) => <span class="clipped">{it.thread}</span>,
  },
  {
    title: "Operation",
    sort: "kind",
    width: "150px",
    show: ({ kind }) => (
      <>
        <Swatch name={kind} />
        {kindLabel(kind)}
      </>
    ),
  },
  { title: "Address", sort: "address", width: "134px", show: ({ address }) => <code>{address}</code> },
  { title: "Size", sort: "size", width: "84px", exact: ({ size }) => size, show: ({ size }) => bytes(size) },
  {
    title: "Mapping",
    width: "minmax(110px, 1.4fr)",
    show: (event) => (
      <span class="clipped muted" title={event.file}>
        {placeOf(event)}
      </span>
    ),
  },
];

function zoomTo({ start, duration }: FaultEvent): void {
  const margin = Math.floor(clamp((LONGEST_VIEW_OF_SPANS - duration) / 2 - 1, duration / 20, 8 * duration));
  go({ zoom: [Math.max(0, start - margin), start + duration + margin + 1] });
}

export function Events({ recording }: TabProps): JSX.Element {
  const [rows, onTop] = usePaging();
  const order = parseOrder(view.eventsOrder.value, COLUMNS, { sort: "start", descending: false });
  const under = {
    kind: view.underKind.value || undefined,
    process: view.underProcess.value,
    thread: view.underThread.value,
  };
  const question = { scope: selectedScope(recording), under, ...order };
  const answer = useAnswer("events", { ...question, rows });
  // An event that was selected on the timeline may lie on a page that is not loaded.
  const [id, page] = [view.event.value, answer.isBusy ? undefined : answer.value];
  const place = page?.rows.findIndex((row) => row.id === id) ?? -1;
  const [revealed, setRevealed] = useState<{ row: number; occasion: string } | undefined>(undefined);
  const occasion = `${id}`;
  const isSought = id !== undefined && page && place < 0 && revealed?.occasion !== occasion;
  const found = useAnswer("event-row", isSought ? { events: question, id } : null);
  const row = page && place >= 0 ? page.first + place : found.asked?.id === id ? found.value : undefined;
  useLayoutEffect(() => {
    if (typeof row === "number" && revealed?.occasion !== occasion) setRevealed({ row, occasion });
  }, [row, occasion]);
  return (
    <>
      <div class="toolbar">
        <span class="muted">{answer.value && counted(answer.value.count, "event")}</span>
        {view.underName.value && (
          <Tag undo="Show all events" onUndo={() => go(ALL_EVENTS)}>
            {view.underName.value}
          </Tag>
        )}
        <span class="spacer" />
        <CsvLink address={csvAddress("events", question)} />
      </div>
      <VoidingCaveats caveats={caveatsOf(answer)} />
      <Table
        label="Events"
        columns={COLUMNS}
        page={answer.value}
        isBusy={answer.isBusy || found.isBusy}
        reveal={revealed}
        subject={JSON.stringify(question)}
        order={order}
        onOrder={(eventsOrder) => go({ eventsOrder })}
        onTop={onTop}
        isSelected={({ id }) => id === view.event.value}
        onSelect={({ id }) => amend({ event: id })}
        onOpen={zoomTo}
      >
        <Status answer={answer} isEmpty={answer.value?.count === 0}>
          {view.underName.value ? (
            <Empty title="No faults here">
              The selection has none under {view.underName.value}. Remove that tag to see the others.
            </Empty>
          ) : (
            <NoFaults />
          )}
        </Status>
      </Table>
      <CaveatFooter caveats={caveatsOf(answer)} />
    </>
  );
}

/** From the innermost frame out, because that is where an event happened. */
function Stack({ title, frames }: { title: string; frames: Frame[] }): JSX.Element {
  return (
    <>
      <h3>{title}</h3>
      <ol class="stack" aria-label={title}>
        {frames.toReversed().map((frame, depth) => (
          <StackFrame key={depth} frame={frame} />
        ))}
      </ol>
    </>
  );
}

export function EventStack({ recording }: TabProps): JSX.Element {
  const [id, showInterpreter] = [view.event.value, view.showInterpreter.value];
  const answer = useAnswer("event", id === undefined ? null : { recording: recording.id, id, showInterpreter });
  const { event, process = "", stack = [], owner = "" } = answer.value ?? {};
  return (
    <>
      <h2 class="side-title">
        Call Stack
        {event && (
          <button type="button" class="link" onClick={() => zoomTo(event)}>
            Show in timeline
          </button>
        )}
      </h2>
      <div class="panel" aria-busy={answer.isBusy}>
        {event && (
          <div class="scrolling">
            <div class="facts">
              <Fact layer={event.kind} label={kindLabel(event.kind)} value={duration(event.duration)} />
              <Fact label="Process" value={process} />
              <Fact label="Address" value={event.address} />
              <Fact label="Mapping" value={placeOf(event)} />
              {typeof owner === "string" && <Fact label="Owner" value={fileName(owner)} />}
            </div>
            <Stack title="Touched by" frames={stack} />
            {typeof owner !== "string" && <Stack title="Allocated by" frames={owner} />}
          </div>
        )}
        {id === undefined && <Empty title="No event is selected">Select one to see who touched the page.</Empty>}
        <Status answer={answer} />
      </div>
    </>
  );
}

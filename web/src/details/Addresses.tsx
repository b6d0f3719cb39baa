// The plot of addresses against time, and the list of mappings beside it.

import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { csvAddress } from "../api/client";
import type { Area, Plot } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { bytes, count, counted, duration, fileName, stretch } from "../format";
import { kindLabel } from "../state/recordings";
import { selectedScope } from "../state/selection";
import { amend, view } from "../state/view";
import { Canvas } from "../widgets/Canvas";
import { CaveatFooter, caveatsOf, VoidingCaveats } from "../widgets/Caveats";
import { CsvLink } from "../widgets/controls";
import { Status } from "../widgets/Status";
import { type Column, Table, wholePage } from "../widgets/Table";
import { Fact, type Point, Tooltip } from "../widgets/Tooltip";
import { useSize } from "../widgets/useSize";
import { addressAt, cellAt, drawPlot, gridFor } from "./drawPlot";
import { NoFaults } from "./NoFaults";
import type { TabProps } from "./tabs";

const COLUMNS: Column<Area>[] = [
  {
    title: "Mapping",
    width: "minmax(100px, 1fr)",
    show: ({ name, process, lowest }) => (
      <span class="clipped" title={`${name} at ${lowest} in ${process}`}>
        {fileName(name)} <span class="muted">{process.slice(process.lastIndexOf("("))}</span>
      </span>
    ),
  },
  {
    title: "Span",
    width: "84px",
    hint: "From the lowest page that faulted to the highest",
    exact: (area) => area.bytes,
    show: (area) => bytes(area.bytes),
  },
  { title: "Faults", width: "92px", exact: (area) => area.count, show: (area) => count(area.count) },
];

function chosenArea(areas: Area[] | undefined): Area | undefined {
  return areas?.find(({ id }) => id === view.area.value) ?? areas?.[0];
}

function CellTip({ at, plot, cell }: { at: Point; plot: Plot; cell: Plot["cells"][number] }): JSX.Element {
  const [[column, row, faults, kind], step] = [cell, (plot.to - plot.from) / plot.columns];
  return (
    <Tooltip at={at}>
      <small>{stretch(plot.from + column * step, plot.from + (column + 1) * step)}</small>
      <strong>
        {counted(faults, "fault")} from {addressAt(plot, row / plot.rows)}
      </strong>
      <Fact layer={kind} label={kindLabel(kind)} value={faults > 1 ? "most often" : ""} />
    </Tooltip>
  );
}

export function Addresses({ recording }: TabProps): JSX.Element {
  const [scope, sheet] = [selectedScope(recording), useRef<HTMLDivElement>(null)];
  const size = useSize(sheet);
  const [pointer, setPointer] = useState<PointerEvent | undefined>(undefined);
  const areas = useAnswer("areas", { scope });
  const area = chosenArea(areas.value);
  const range = area && areas.asked && { ...areas.asked, area: area.id, lowest: area.lowest, highest: area.highest };
  const answer = useAnswer("plot", range ? { ...range, ...gridFor(size) } : null);
  const plot = answer.value;
  const cell = plot && pointer && cellAt(plot, size, pointer.offsetX, pointer.offsetY);
  return (
    <>
      <div class="toolbar">
        <b class="clipped">{area?.name}</b>
        {area && (
          <span class="muted">
            {area.process} · {counted(area.count, "fault")} across {bytes(area.bytes)}, taking {duration(area.total)}
          </span>
        )}
        <span class="spacer" />
        <CsvLink address={csvAddress("areas", { scope })} />
      </div>
      <VoidingCaveats caveats={caveatsOf(answer)} />
      <div
        ref={sheet}
        class="panel plot"
        aria-busy={areas.isBusy || answer.isBusy}
        onPointerMove={setPointer}
        onPointerLeave={() => setPointer(undefined)}
      >
        <Canvas
          {...size}
          label="Addresses against time"
          draw={(pen) => plot && drawPlot(pen, plot, size)}
          inputs={[plot]}
        />
        <Status answer={area ? answer : areas} isEmpty={!area}>
          <NoFaults />
        </Status>
        {cell && <CellTip at={pointer} plot={plot} cell={cell} />}
      </div>
      <CaveatFooter caveats={caveatsOf(answer)} />
    </>
  );
}

export function AreaList({ recording }: TabProps): JSX.Element {
  const scope = selectedScope(recording);
  const areas = useAnswer("areas", { scope });
  const chosen = chosenArea(areas.value);
  return (
    <>
      <h2 class="side-title">Mappings</h2>
      <Table
        label="Mappings"
        columns={COLUMNS}
        page={wholePage(areas.value ?? [])}
        isBusy={areas.isBusy}
        subject={JSON.stringify(scope)}
        isSelected={(area) => area === chosen}
        onSelect={({ id }) => amend({ area: id })}
      >
        <Status answer={areas} />
      </Table>
    </>
  );
}

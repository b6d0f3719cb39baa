import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { RunningProcess } from "../api/types";
import { revision, useAnswer } from "../api/useAnswer";
import { bytes } from "../format";
import { Icon } from "../widgets/Icon";
import { Empty, Status } from "../widgets/Status";
import { type Column, Table, wholePage } from "../widgets/Table";

const COLUMNS: Column<RunningProcess>[] = [
  { title: "PID", width: "76px", exact: ({ pid }) => pid, show: ({ pid }) => pid },
  { title: "Name", width: "140px", show: ({ name }) => <span class="clipped">{name}</span> },
  { title: "Command", width: "minmax(0, 1fr)", show: ({ command }) => <span class="clipped muted">{command}</span> },
  { title: "RSS", width: "92px", exact: ({ rss }) => rss, show: ({ rss }) => bytes(rss) },
];

export function ProcessPicker({ pid, onPick }: { pid?: number; onPick(pid: number): void }): JSX.Element {
  const [search, setSearch] = useState("");
  const answer = useAnswer("processes", {});
  const matches = (answer.value ?? []).filter(({ pid, name, command }) =>
    `${pid} ${name} ${command}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  return (
    <div class="process-picker">
      <div class="picker-bar">
        <label class="search">
          <Icon name="search" />
          <input
            type="search"
            aria-label="Search processes"
            placeholder="Search by name, command or pid"
            value={search}
            onInput={({ currentTarget }) => setSearch(currentTarget.value)}
          />
        </label>
        <button type="button" class="button" onClick={() => revision.value++}>
          Refresh
        </button>
      </div>
      <Table
        label="Processes"
        columns={COLUMNS}
        page={wholePage(matches)}
        isBusy={answer.isBusy}
        subject={search}
        isSelected={(process) => process.pid === pid}
        onSelect={(process) => onPick(process.pid)}
      >
        <Status answer={answer} isEmpty={matches.length === 0}>
          <Empty title="No process matches" />
        </Status>
      </Table>
    </div>
  );
}

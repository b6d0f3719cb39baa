// Faults by who allocated or mapped the memory that they hit.

import type { JSX } from "preact";
import type { Table as Answer } from "../api/report";
import type { Evidence } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { NoFaults } from "../details/NoFaults";
import type { TabProps } from "../details/tabs";
import { figure, percent, shortName } from "../format";
import { selectedScope } from "../state/selection";
import { amend, go, view } from "../state/view";
import { HideSystem } from "../tree/Filters";
import { HeaviestStack } from "../tree/HeaviestStack";
import { CaveatFooter, caveatsOf, VoidingCaveats } from "../widgets/Caveats";
import { Select } from "../widgets/controls";
import { Status } from "../widgets/Status";
import { type Column, Table, wholePage } from "../widgets/Table";
import { explained, showStacks, treeThrough } from "./finding";

type Row = Answer["rows"][number];

const METRICS = [
  { value: "fault-time", label: "Fault time" },
  { value: "faults", label: "Fault count" },
];

function useOwners({ recording }: TabProps) {
  const byTime = view.metric.value !== "faults";
  return { byTime, answer: useAnswer("owners", { ...explained(selectedScope(recording)), byTime }) };
}

/** The owners in brackets, such as `[stack]`, have no stack of their own. */
function isFunction(name: string): boolean {
  return !/^(\[.*\]$|\/)/.test(name);
}

function evidenceOf(byTime: boolean): Evidence {
  return { metric: byTime ? "fault-time" : "faults", at: "end", whose: "owner" };
}

function columnsOf({ unit, total }: Pick<Answer, "unit" | "total">): Column<Row>[] {
  const measure = (title: string, of: (row: Row) => number): Column<Row> => {
    return { title, width: "116px", exact: of, show: (row) => figure(of(row), unit) };
  };
  const share = (row: Row): number => (100 * row.total) / Math.max(total, 1);
  return [
    {
      title: "Allocated or mapped by",
      width: "minmax(200px, 1fr)",
      show: ({ name }) => (
        <span class="clipped symbol" title={name}>
          {shortName(name, 60)}
        </span>
      ),
    },
    measure("Local", (row) => row.self),
    measure("Weight", (row) => row.total),
    { title: "%", width: "80px", exact: share, show: (row) => percent(share(row)) },
  ];
}

export function Owners(props: TabProps): JSX.Element {
  const { byTime, answer } = useOwners(props);
  const rows = answer.value?.rows ?? [];
  return (
    <>
      <div class="toolbar">
        <Select
          label="Metric"
          options={METRICS}
          value={byTime ? "fault-time" : "faults"}
          onChange={(metric) => go({ metric })}
        />
        <span class="spacer" />
        <HideSystem />
      </div>
      <VoidingCaveats caveats={caveatsOf(answer)} />
      <Table
        label="Owners"
        columns={columnsOf(answer.value ?? { unit: "count", total: 0 })}
        page={wholePage(rows)}
        isBusy={answer.isBusy}
        subject={JSON.stringify(answer.asked)}
        isSelected={({ name }) => name === view.symbol.value}
        onSelect={({ name }) => amend({ symbol: name })}
        onOpen={({ name }) => isFunction(name) && showStacks({ name }, evidenceOf(byTime))}
      >
        <Status answer={answer} isEmpty={rows.length === 0}>
          <NoFaults />
        </Status>
      </Table>
      <CaveatFooter caveats={caveatsOf(answer)} />
    </>
  );
}

/** The stack that allocated for the selected owner, or else what an owner is. */
export function OwnerStack(props: TabProps): JSX.Element {
  const [{ byTime, answer }, name] = [useOwners(props), view.symbol.value];
  if (isFunction(name) && answer.value?.rows.some((row) => row.name === name)) {
    return <HeaviestStack tree={treeThrough(props.recording, { name }, evidenceOf(byTime))} symbol={name} />;
  }
  return (
    <>
      <h2 class="side-title">Who Owns a Fault</h2>
      <div class="findings">
        <p>
          Each fault is charged to the function that allocated the block, or made the mapping, that held its address
          then. The Events tab shows both stacks of one fault.
        </p>
      </div>
    </>
  );
}

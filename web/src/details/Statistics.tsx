import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { csvAddress } from "../api/client";
import type { StatisticsNode, Subject } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { count, duration } from "../format";
import { selectedScope } from "../state/selection";
import { go, view } from "../state/view";
import { CaveatFooter, caveatsOf, VoidingCaveats } from "../widgets/Caveats";
import { CsvLink, Swatch, Switch, Twisty } from "../widgets/controls";
import { Icon } from "../widgets/Icon";
import { Status } from "../widgets/Status";
import { type Column, type Order, parseOrder, Table, wholePage } from "../widgets/Table";
import { NoFaults } from "./NoFaults";
import type { TabProps } from "./tabs";

/** A row with more children than this is closed at first. */
const MAX_OPEN_CHILDREN = 6;

type Measure = "count" | "total" | "min" | "avg" | "max";
type Sort = "name" | Measure;

interface Row {
  node: StatisticsNode;
  /** The names on the path to this row, without the root's. */
  path: string[];
  /** Its own subject, and those of its ancestors. */
  under: Subject;
  key: string;
  isOpen: boolean | null;
}

function flatten(root: StatisticsNode, { sort, descending }: Order<Sort>, choices: Map<string, boolean>): Row[] {
  const compare = (a: StatisticsNode, b: StatisticsNode): number =>
    (sort === "name" ? a.name.localeCompare(b.name) : a[sort] - b[sort]) * (descending ? -1 : 1);
  function rowsOf(node: StatisticsNode, path: string[], above: Subject): Row[] {
    const under = { ...above, ...node.subject };
    const [key, breadth] = [JSON.stringify(under), node.children.length];
    const isOpen = breadth === 0 ? null : (choices.get(key) ?? (path.length === 0 || breadth <= MAX_OPEN_CHILDREN));
    const children = isOpen ? node.children.toSorted(compare) : [];
    return [{ node, path, under, key, isOpen }, ...children.flatMap((it) => rowsOf(it, [...path, it.name], under))];
  }
  return root.count === 0 ? [] : rowsOf(root, [], {});
}

function showEvents({ under, path }: Row): void {
  const { kind: underKind = "", process: underProcess, thread: underThread } = under;
  go({ tab: "events", underName: path.join(" › "), underKind, underProcess, underThread, event: undefined });
}

function measure(title: string, sort: Measure, show: (value: number) => string): Column<Row, Sort> {
  return { title, sort, width: "116px", exact: ({ node }) => node[sort], show: ({ node }) => show(node[sort]) };
}

export function Statistics({ recording }: TabProps): JSX.Element {
  const question = { scope: selectedScope(recording), byThread: view.byThread.value };
  const answer = useAnswer("statistics", question);
  const [choices, setChoices] = useState(new Map<string, boolean>());
  const [selected, setSelected] = useState("");
  const fold = (row: Row, isOpen: boolean): void => setChoices(new Map(choices).set(row.key, isOpen));
  const columns: Column<Row, Sort>[] = [
    {
      title: question.byThread ? "Process / Thread / Operation" : "Operation / Process / Thread",
      sort: "name",
      width: "minmax(220px, 1fr)",
      show: (row) => (
        <span
          class={row.path.length < 2 ? "branch heading" : "branch"}
          data-depth={row.path.length}
          style={{ paddingLeft: `${row.path.length * 16}px` }}
        >
          <Twisty isOpen={row.isOpen} onToggle={() => fold(row, !row.isOpen)} />
          {row.node.subject.kind && <Swatch name={row.node.subject.kind} />}
          <span class="clipped symbol">{row.node.name}</span>
          <button type="button" class="link on-hover" tabIndex={-1} onClick={() => showEvents(row)}>
            Events
            <Icon name="arrow" />
          </button>
        </span>
      ),
    },
    measure("Count", "count", count),
    measure("Duration", "total", duration),
    measure("Min Duration", "min", duration),
    measure("Avg Duration", "avg", duration),
    measure("Max Duration", "max", duration),
  ];
  const order = parseOrder(view.statisticsOrder.value, columns, { sort: "total", descending: true });
  const rows = useMemo(
    () => (answer.value ? flatten(answer.value, order, choices) : []),
    [answer.value, order.sort, order.descending, choices],
  );
  return (
    <>
      <div class="toolbar">
        <Switch label="Statistics by Thread" isOn={question.byThread} onChange={(byThread) => go({ byThread })} />
        <span class="spacer" />
        <CsvLink address={csvAddress("statistics", question)} />
      </div>
      <VoidingCaveats caveats={caveatsOf(answer)} />
      <Table
        label="Statistics"
        columns={columns}
        page={wholePage(rows)}
        isBusy={answer.isBusy}
        subject={JSON.stringify([question, order])}
        order={order}
        onOrder={(statisticsOrder) => go({ statisticsOrder })}
        isSelected={({ key }) => key === selected}
        onSelect={({ key }) => setSelected(key)}
        onOpen={showEvents}
        onFold={fold}
      >
        <Status answer={answer} isEmpty={rows.length === 0}>
          <NoFaults />
        </Status>
      </Table>
      <CaveatFooter caveats={caveatsOf(answer)} />
    </>
  );
}

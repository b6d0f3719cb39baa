import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { TreeQuestion, TreeRow } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { amend, view } from "../state/view";
import { Twisty } from "../widgets/controls";
import { type Column, Table } from "../widgets/Table";
import { usePaging } from "../widgets/useScroll";
import { lineColumns, SymbolName } from "./columns";
import { nounOf } from "./question";
import { TreeFooter, TreeStatus } from "./TreeStatus";

const INDENT = 12;
/** Deeper rows would be pushed out of their column, so then all rows move left. */
const MAX_INDENTS = 26;
const ROWS_ON_A_SCREEN = 30;

export function TreeTable({ tree }: { tree: TreeQuestion }): JSX.Element {
  const [rows, onPage] = usePaging();
  const [top, setTop] = useState(0);
  // What was opened under one keyword would hide the matches of the next.
  const filter = JSON.stringify([tree.keyword, tree.leastCount, tree.greatestCount]);
  const [folds, setFolds] = useState({ filter, choices: new Map<number, boolean>() });
  const choices = folds.filter === filter ? folds.choices : new Map<number, boolean>();
  const answer = useAnswer("tree", { tree, node: view.node.value, choices: [...choices], rows });
  const page = answer.value;
  const occasion = JSON.stringify([answer.asked?.tree, answer.asked?.node]);

  // A node that was selected in the side panel may lie under a row that the user has closed.
  useLayoutEffect(() => {
    if (!answer.asked?.node || page?.selectedRow !== null) return;
    setFolds({ filter, choices: new Map([...choices].filter(([, isOpen]) => isOpen)) });
  }, [answer.asked?.node]);

  function fold(row: TreeRow, isOpen: boolean): void {
    setFolds({ filter, choices: new Map(choices).set(row.id, isOpen) });
  }

  function onFold(row: TreeRow, opens: boolean): void {
    const node = opens ? page?.rows.find(({ parent }) => parent === row.id)?.id : row.parent;
    if (row.isOpen === !opens) fold(row, opens);
    else if (node) amend({ node });
  }

  /** A row that is open only for the selection's sake must not close when the selection leaves it. */
  function onSelect(row: TreeRow): void {
    const open = (page?.rows ?? []).filter(({ isOpen }) => isOpen).map(({ id }): [number, boolean] => [id, true]);
    setFolds({ filter, choices: new Map([...choices, ...open]) });
    amend({ node: row.id });
  }

  const onScreen = page?.rows.slice(Math.max(0, top - page.first)).slice(0, ROWS_ON_A_SCREEN) ?? [];
  const shift = Math.max(0, ...onScreen.map(({ depth }) => depth - MAX_INDENTS));
  const symbol: Column<TreeRow> = {
    title: "Symbol",
    width: "minmax(200px, 5fr)",
    show: (row) => (
      <span
        class={`branch${row.isSystem ? " system" : ""}${row.isContext ? " context" : ""}`}
        data-depth={row.depth}
        style={{ paddingLeft: `${Math.max(0, row.depth - shift) * INDENT}px` }}
      >
        <Twisty isOpen={row.isOpen} onToggle={() => fold(row, !row.isOpen)} />
        <SymbolName {...row} />
        {row.level && <span class="level">{row.level}</span>}
      </span>
    ),
  };
  return (
    <>
      <Table<TreeRow>
        label="Call tree"
        columns={[symbol, ...lineColumns(page, nounOf(tree.metric))]}
        page={page}
        isBusy={answer.isBusy}
        subject={JSON.stringify(tree)}
        reveal={typeof page?.selectedRow === "number" ? { row: page.selectedRow, occasion } : undefined}
        onTop={(row) => {
          setTop(row);
          onPage(row);
        }}
        isSelected={(row) => row.id === view.node.value}
        onSelect={onSelect}
        onOpen={(row) => fold(row, !row.isOpen)}
        onFold={onFold}
      >
        <TreeStatus tree={tree} answer={answer} isEmpty={page?.count === 0} />
      </Table>
      <TreeFooter tree={tree} answer={answer} />
    </>
  );
}

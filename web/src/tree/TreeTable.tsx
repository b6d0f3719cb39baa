import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { TreeQuestion, TreeRow } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { amend, view } from "../state/view";
import { caveatsOf, VoidingCaveats } from "../widgets/Caveats";
import { Twisty } from "../widgets/controls";
import { type Column, Table } from "../widgets/Table";
import { usePaging } from "../widgets/useScroll";
import { lineColumns, SymbolName } from "./columns";
import { foldsOf, forgetClosedRows, keepFolds } from "./folds";
import { nounOf } from "./question";
import { TreeFooter, TreeStatus } from "./TreeStatus";

const INDENT = 12;
/** More indentation than this would push names out of their column, so all rows are then shifted left. */
const MAX_INDENTS = 26;
const ROWS_ON_A_SCREEN = 30;

export function TreeTable({ tree }: { tree: TreeQuestion }): JSX.Element {
  const [rows, onPage] = usePaging();
  const [top, setTop] = useState(0);
  const answer = useAnswer("tree", { tree, node: view.node.value, ...foldsOf(tree), rows });
  const page = answer.value;
  const occasion = JSON.stringify([answer.asked?.tree, answer.asked?.node]);
  // Some rows have opened by themselves, and must stay open when the user moves on.
  const openRows = page?.rows.filter(({ isOpen }) => isOpen) ?? [];

  // A node that was selected in the side panel may lie under a row that the user has closed.
  useLayoutEffect(() => {
    if (answer.asked?.node && page?.selectedRow === null) forgetClosedRows();
  }, [answer.asked?.node]);

  function fold(row: TreeRow, isOpen: boolean): void {
    keepFolds(tree, [...openRows, { ...row, isOpen }]);
  }

  function onFold(row: TreeRow, opens: boolean): void {
    const node = opens ? page?.rows.find(({ parent }) => parent === row.id)?.id : row.parent;
    if (row.isOpen === !opens) fold(row, opens);
    else if (node) amend({ node });
  }

  function onSelect(row: TreeRow): void {
    keepFolds(tree, openRows);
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
      <VoidingCaveats caveats={caveatsOf(answer)} />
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

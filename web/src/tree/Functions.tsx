// The table of functions, and the stack beside it.

import type { JSX } from "preact";
import { csvAddress } from "../api/client";
import type { FunctionSort, Line, TreeQuestion } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { amend, go, view } from "../state/view";
import { caveatsOf, VoidingCaveats } from "../widgets/Caveats";
import { CsvLink } from "../widgets/controls";
import { type Column, parseOrder, Table } from "../widgets/Table";
import { usePaging } from "../widgets/useScroll";
import type { TreeViewProps } from "./CallTree";
import { lineColumns, SymbolName } from "./columns";
import { CountFilter, CutButtons, CutList, InputFilter, Options } from "./Filters";
import { HeaviestStack } from "./HeaviestStack";
import { Neighbours } from "./Neighbours";
import { isOfFaults, nounOf } from "./question";
import { TreeFooter, TreeStatus } from "./TreeStatus";

const NAME: Column<Line, FunctionSort> = {
  title: "Function",
  width: "minmax(200px, 5fr)",
  sort: "name",
  show: (line) => (
    <span class={line.isSystem ? "branch system" : "branch"}>
      <SymbolName {...line} />
    </span>
  ),
};

export function Functions({ tree, children }: TreeViewProps): JSX.Element {
  const [rows, onTop] = usePaging();
  const order = parseOrder(view.functionsOrder.value, [NAME, ...lineColumns(undefined, "block")], {
    sort: "own",
    descending: true,
  });
  const question = { tree, ...order, chargesCallers: !isOfFaults(tree.metric) };
  const answer = useAnswer("functions", { ...question, rows });
  const isSelected = (line: Line): boolean => line.name === view.symbol.value;
  return (
    <>
      <div class="toolbar">
        {children}
        <Options tree={tree} />
        <CountFilter tree={tree} />
        <CutButtons selected={answer.value?.rows.find(isSelected)} />
        <InputFilter />
        <CsvLink address={csvAddress("functions", question)} />
      </div>
      <CutList />
      <VoidingCaveats caveats={caveatsOf(answer)} />
      <Table
        label="Functions"
        columns={[NAME, ...lineColumns(answer.value, nounOf(tree.metric))]}
        page={answer.value}
        isBusy={answer.isBusy}
        subject={JSON.stringify([tree, order])}
        order={order}
        onOrder={(functionsOrder) => go({ functionsOrder })}
        onTop={onTop}
        isSelected={isSelected}
        onSelect={({ name }) => amend({ symbol: name })}
        onOpen={({ name }) => go({ tab: "call-tree", through: [name] })}
      >
        <TreeStatus tree={tree} answer={answer} isEmpty={answer.value?.count === 0} />
      </Table>
      <Neighbours tree={tree} symbol={view.symbol.value} />
      <TreeFooter tree={tree} answer={answer} />
    </>
  );
}

export function FunctionStack({ tree }: { tree: TreeQuestion }): JSX.Element {
  const symbol = view.symbol.value;
  return <HeaviestStack tree={symbol ? { ...tree, throughSymbols: [symbol] } : tree} symbol={symbol} />;
}

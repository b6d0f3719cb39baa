// The callers and the callees of one function.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Line, TreeQuestion } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { shortName } from "../format";
import { go } from "../state/view";
import { Empty, Status } from "../widgets/Status";
import { type Column, Table, wholePage } from "../widgets/Table";
import { lineColumns, SymbolName } from "./columns";

/** It keeps its room while nothing is selected, so that a click does not cover the row that it was on. */
export function Neighbours({ tree, symbol }: { tree: TreeQuestion; symbol: string }): JSX.Element {
  const answer = useAnswer("neighbours", symbol ? { tree, function: symbol } : null);
  const [marked, setMarked] = useState("");
  const figures = lineColumns(answer.value, undefined).filter(({ title }) => /^(Weight|Change|%)$/.test(title));
  function table(label: string, lines: Line[] = []): JSX.Element {
    const name: Column<Line> = {
      title: symbol ? `${label} of ${shortName(symbol, 30)}` : label,
      width: "minmax(0, 1fr)",
      show: (line) => (
        <span class={line.isSystem ? "branch system" : "branch"}>
          <SymbolName {...line} room={40} />
        </span>
      ),
    };
    return (
      <Table
        label={label}
        columns={[name, ...figures]}
        page={wholePage(lines)}
        isBusy={answer.isBusy}
        subject={symbol}
        isSelected={({ name }) => marked === `${label} ${name}`}
        onSelect={({ name }) => setMarked(`${label} ${name}`)}
        onOpen={({ name }) => go({ symbol: name })}
      >
        <Status answer={answer} isEmpty={lines.length === 0}>
          <Empty title={`No ${label.toLowerCase()}`} />
        </Status>
        {!symbol && <Empty title="Select a function" />}
      </Table>
    );
  }
  return (
    <div class="beneath">
      {table("Callers", answer.value?.callers)}
      {table("Callees", answer.value?.callees)}
    </div>
  );
}

// The columns that the call tree and the table of functions share.

import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { FunctionSort, Line, TreeHeading } from "../api/types";
import { count, figure, percent, shortName, signed } from "../format";
import type { Column } from "../widgets/Table";
import { soughtName } from "./question";

/** A name with the keyword marked in it. Template arguments are left out unless the match is among them. */
export function SymbolName({
  name,
  isMatch,
  room = 80,
}: {
  name: string;
  isMatch?: boolean;
  room?: number;
}): JSX.Element {
  const keyword = isMatch ? soughtName().toLowerCase() : "";
  const short = useMemo(() => shortName(name, room), [name, room]);
  const shown = short.toLowerCase().includes(keyword) ? short : name;
  const at = keyword === "" ? -1 : shown.toLowerCase().indexOf(keyword);
  const end = at + keyword.length;
  return (
    <span class="clipped symbol" title={name}>
      {at < 0 ? shown : [shown.slice(0, at), <mark key="match">{shown.slice(at, end)}</mark>, shown.slice(end)]}
    </span>
  );
}

export function Change({ value, text }: { value: number; text: string }): JSX.Element {
  return <span class={["shrank", "nothing", "grew"][Math.sign(value) + 1]}>{signed(value, text)}</span>;
}

function Share({ value }: { value: number | null }): JSX.Element {
  return (
    <span class="share" style={{ "--share": `${value ?? 0}%` }}>
      {percent(value)}
    </span>
  );
}

type LineColumn = Column<Line, FunctionSort>;

const LIBRARY: LineColumn = {
  title: "Library",
  width: "minmax(90px, 1fr)",
  sort: "library",
  show: ({ library, level }) => (
    <span class="clipped muted" title={library ?? undefined}>
      {level ? "" : library}
    </span>
  ),
};

export function lineColumns(heading: TreeHeading | undefined, noun: string | undefined): LineColumn[] {
  const unit = heading?.unit ?? "count";
  const plain = (value: number): ComponentChildren => (
    <span class={value === 0 ? "nothing" : undefined} title={`${count(value)} ${unit === "count" ? `${noun}s` : unit}`}>
      {figure(value, unit)}
    </span>
  );
  const change = (value: number): ComponentChildren => <Change value={value} text={figure(value, unit)} />;
  const column = (title: string, exact: (line: Line) => number, show: typeof plain, more = {}): LineColumn => ({
    title,
    width: "96px",
    exact,
    show: (line) => show(exact(line)),
    ...more,
  });
  const own = { sort: "own", hint: "In the function itself" };
  const total = { sort: "total", hint: "In the function and all that it calls" };
  const share = { title: "%", width: "92px", exact: (line: Line) => line.total.percent };
  const growth = ({ total: { value, percent: part } }: Line): ComponentChildren => (
    <Change value={value} text={part === null ? "" : percent(part)} />
  );
  return heading?.isComparison
    ? [
        LIBRARY,
        column("Before", (line) => line.total.before, plain),
        column("After", (line) => line.total.after, plain),
        column("Local", (line) => line.own.value, change, own),
        column("Change", (line) => line.total.value, change, total),
        { ...share, show: (line) => (line.total.percent === null ? <span class="grew">new</span> : growth(line)) },
      ]
    : [
        LIBRARY,
        ...(noun
          ? [column("Count", (line) => line.total.count, count, { sort: "count", hint: `The ${noun}s under it` })]
          : []),
        column("Local", (line) => line.own.value, plain, own),
        column("Weight", (line) => line.total.value, plain, total),
        { ...share, show: (line) => <Share value={line.total.percent} /> },
      ];
}

// A table of any length. Only the rows on the screen exist, and only those near them need be loaded.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Page } from "../api/types";
import { clamp } from "../clamp";
import { Icon } from "./Icon";
import { ROW_HEIGHT, useScroll } from "./useScroll";

export interface Order<Sort extends string = string> {
  sort: Sort;
  descending: boolean;
}

export interface Column<Row, Sort extends string = string> {
  title: string;
  hint?: string;
  /** A CSS grid track. */
  width: string;
  /** Its name in an `Order`, if the table can be sorted by it. */
  sort?: Sort;
  /** The first click sorts it in ascending order. Other columns of figures start with the greatest. */
  startsAscending?: boolean;
  /** For a column of figures: the exact one, of which `show` may give a rounded form. */
  exact?(row: Row): number | null;
  show(row: Row): ComponentChildren;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  page: Page<Row> | undefined;
  isBusy: boolean;
  /** The table scrolls back to its top when this changes. */
  subject: string;
  order?: Order;
  /** The table scrolls to this row whenever `occasion` changes. */
  reveal?: { row: number; occasion: string };
  onOrder?(order: string): void;
  onTop?(row: number): void;
  isSelected(row: Row): boolean;
  onSelect(row: Row): void;
  /** Enter, or a double click. */
  onOpen?(row: Row): void;
  /** The right or the left arrow key. */
  onFold?(row: Row, opens: boolean): void;
  /** Lies over the rows. */
  children?: ComponentChildren;
}

/** In the URL an order is a column's name, after a minus if it is descending. */
export function parseOrder<Row, Sort extends string>(
  text: string,
  columns: Column<Row, Sort>[],
  otherwise: Order<NoInfer<Sort>>,
): Order<Sort> {
  const sort = columns.find(({ sort }) => sort === text.replace(/^-/, ""))?.sort;
  return sort === undefined ? otherwise : { sort, descending: text.startsWith("-") };
}

export function wholePage<Row>(rows: Row[]): Page<Row> {
  return { count: rows.length, first: 0, rows };
}

function Heading<Row>({ column, order, onOrder }: { column: Column<Row> } & Props<Row>): JSX.Element {
  const isSorted = column.sort !== undefined && order?.sort === column.sort;
  const descends = isSorted ? !order?.descending : column.exact !== undefined && !column.startsAscending;
  const direction = order?.descending ? "descending" : "ascending";
  return (
    <th class={column.exact && "figure"} title={column.hint} aria-sort={isSorted ? direction : undefined}>
      {column.sort && onOrder ? (
        <button type="button" onClick={() => onOrder(`${descends ? "-" : ""}${column.sort}`)}>
          {column.title}
          <Icon name="down" />
        </button>
      ) : (
        column.title
      )}
    </th>
  );
}

export function Table<Row>(props: Props<Row>): JSX.Element {
  const { columns, page, isSelected, onSelect, onOpen } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const count = page?.count ?? 0;
  const scroll = useScroll(scroller, count);
  const first = Math.floor(scroll.top);
  const rowAt = (index: number): Row | undefined => page?.rows[index - page.first];
  /** The row that a key has moved to, until it has loaded. */
  const sought = useRef<number | undefined>(undefined);

  useLayoutEffect(() => scroll.moveTo(0), [props.subject]);
  useLayoutEffect(() => props.onTop?.(first), [first]);
  useLayoutEffect(() => {
    if (props.reveal) scroll.reveal(props.reveal.row);
  }, [props.reveal?.occasion]);
  useLayoutEffect(selectSought);

  function selectSought(): void {
    const row = sought.current === undefined ? undefined : rowAt(sought.current);
    if (row === undefined) return;
    sought.current = undefined;
    onSelect(row);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.target !== event.currentTarget || event.altKey) return;
    const place = page?.rows.findIndex(isSelected) ?? -1;
    const [row, screen] = [page?.rows[place], Math.floor(scroll.fit)];
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: screen, PageUp: -screen, End: count, Home: -count };
    if (event.key in steps) {
      const from = sought.current ?? (page && row ? page.first + place : first - 1);
      sought.current = clamp(from + steps[event.key as keyof typeof steps], 0, count - 1);
      scroll.reveal(sought.current);
      selectSought();
    } else if (row && event.key === "Enter") onOpen?.(row);
    else if (row && /^Arrow(Left|Right)$/.test(event.key)) props.onFold?.(row, event.key === "ArrowRight");
    else return;
    event.preventDefault();
  }

  const shown = Array.from({ length: clamp(count - first, 0, Math.ceil(scroll.fit) + 1) }, (_, at) => first + at);
  const tracks = { "--columns": columns.map(({ width }) => width).join(" "), "--row": `${ROW_HEIGHT}px` };
  return (
    <div class="panel" aria-busy={props.isBusy}>
      <div ref={scroller} class="table" tabIndex={-1} onScroll={scroll.onScroll} onWheel={scroll.onWheel}>
        <table
          // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: its rows can be selected
          role="grid"
          tabIndex={0}
          aria-label={props.label}
          aria-rowcount={count}
          style={tracks}
          onKeyDown={onKeyDown}
        >
          <thead>
            <tr>
              {columns.map((column) => (
                <Heading key={column.title} column={column} {...props} />
              ))}
            </tr>
          </thead>
          <tbody style={{ translate: `0 ${Math.round((first - scroll.top) * ROW_HEIGHT)}px` }}>
            {shown.map((index) => {
              const row = rowAt(index);
              return row === undefined ? (
                <tr key={index} class="unloaded" />
              ) : (
                <tr
                  key={index}
                  aria-rowindex={index + 1}
                  aria-selected={isSelected(row)}
                  onClick={() => onSelect(row)}
                  onDblClick={() => onOpen?.(row)}
                >
                  {columns.map(({ title, exact, show }) => (
                    <td key={title} class={exact && "figure"} data-exact={exact?.(row)}>
                      {show(row)}
                    </td>
                  ))}
                </tr>
              );
            })}
          </tbody>
        </table>
        <div style={{ height: `${scroll.travel}px` }} />
      </div>
      {props.children}
    </div>
  );
}

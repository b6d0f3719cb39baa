// The scroll position of a table, in rows.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Rows } from "../api/types";
import { clamp } from "../clamp";
import { useSize } from "./useSize";

export const ROW_HEIGHT = 26;
/** Browsers cannot lay out a much taller element. In a longer table, one pixel of scrolling moves several. */
const MAX_PIXELS = 4_000_000;
const PAGE = 100;

export interface Scroll {
  /** The row at the top, with the fraction of it that is scrolled away. */
  top: number;
  /** How many rows fit. */
  fit: number;
  /** The height to give the scroll bar, beyond that of the window. */
  travel: number;
  reveal(row: number): void;
  moveTo(row: number): void;
  onScroll(): void;
  onWheel(event: WheelEvent): void;
}

export function useScroll(scroller: RefObject<HTMLElement | null>, count: number): Scroll {
  const fit = useSize(scroller).height / ROW_HEIGHT - 1;
  const last = Math.max(0, count - fit);
  const travel = Math.min(last * ROW_HEIGHT, MAX_PIXELS);
  const [wanted, setWanted] = useState(0);
  const top = clamp(wanted, 0, last);
  const barPosition = useRef(0);

  useLayoutEffect(() => {
    const [element, position] = [scroller.current, last && (top / last) * travel];
    if (!element || Math.abs(position - barPosition.current) < 1) return;
    element.scrollTop = position;
    barPosition.current = element.scrollTop;
  });

  return {
    top,
    fit,
    travel,
    moveTo: setWanted,
    reveal: (row) => setWanted(clamp(top, row + 1 - fit, row)),
    onScroll() {
      const position = scroller.current?.scrollTop ?? 0;
      if (position === barPosition.current) return;
      barPosition.current = position;
      // A division by the row's height is exact, so a row's own edge does not round to the row before.
      setWanted(travel < MAX_PIXELS ? position / ROW_HEIGHT : (position / travel) * last);
    },
    onWheel(event) {
      if (travel < MAX_PIXELS) return;
      event.preventDefault();
      setWanted((row) => clamp(row, 0, last) + event.deltaY / ROW_HEIGHT);
    },
  };
}

/** The rows to ask the server for: those on the screen and some on each side. */
export function usePaging(): [Rows, (top: number) => void] {
  const [page, setPage] = useState(0);
  return [{ first: Math.max(0, page - 1) * PAGE, count: 3 * PAGE }, (top) => setPage(Math.floor(top / PAGE))];
}

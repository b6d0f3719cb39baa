import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Flame, TreeQuestion } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { clamp } from "../clamp";
import { count, figure, percent, signed } from "../format";
import { go, view } from "../state/view";
import { Canvas } from "../widgets/Canvas";
import { caveatsOf, VoidingCaveats } from "../widgets/Caveats";
import { Fact, type Point, Tooltip } from "../widgets/Tooltip";
import { useKeys } from "../widgets/useKeys";
import { useSize } from "../widgets/useSize";
import { drawFlame, type FlameFrame, FRAME_HEIGHT, unpack } from "./drawFlame";
import { TreeFooter, TreeStatus } from "./TreeStatus";

function FrameTip({ at, frame, flame }: { at: Point; frame: FlameFrame; flame: Flame }): JSX.Element {
  const show = (value: number): string => signed(flame.isComparison ? value : 0, figure(value, flame.unit));
  const measure = { bytes: "Bytes", count: "Count", nanoseconds: "Duration" }[flame.unit];
  const share = frame.percent === null ? "" : ` (${percent(frame.percent)})`;
  return (
    <Tooltip at={at}>
      <strong class="symbol">{frame.name}</strong>
      {frame.library && <small>{frame.library}</small>}
      <Fact label={flame.isComparison ? "Change" : measure} value={show(frame.total) + share} />
      <Fact label="Local" value={show(frame.own)} />
      {!flame.isComparison && flame.unit !== "count" && frame.count > 0 && (
        <Fact label="Count" value={count(frame.count)} />
      )}
    </Tooltip>
  );
}

function showTrail(inside: number[]): void {
  go({ inside, node: inside.at(-1) });
}

/** The frame that an arrow key leads to. */
function neighbourOf(frame: FlameFrame, key: string, frames: FlameFrame[]): FlameFrame | undefined {
  const inRow = (row: number): FlameFrame[] => frames.filter((it) => it.row === row).sort((a, b) => a.left - b.left);
  const covers = (outer: FlameFrame, { left, width }: FlameFrame): boolean =>
    outer.left <= left + width / 2 && left + width / 2 < outer.left + outer.width;
  if (key === "ArrowUp") return inRow(frame.row - 1).find((it) => covers(it, frame));
  if (key === "ArrowDown") return inRow(frame.row + 1).find((it) => covers(frame, it));
  const row = inRow(frame.row);
  return row[row.indexOf(frame) + (key === "ArrowRight" ? 1 : -1)];
}

export function FlameGraph({ tree }: { tree: TreeQuestion }): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const size = useSize(scroller);
  const [scrollTop, setScrollTop] = useState(0);
  const [pointer, setPointer] = useState<Point | undefined>(undefined);
  const [focusedId, setFocusedId] = useState<number | undefined>(undefined);
  const [node, trail] = [view.inside.value.at(-1) ?? 0, view.inside.value.slice(0, -1)];
  const answer = useAnswer("flame", size.width > 0 ? { tree, node, trail, pixels: size.width } : null);
  const flame = answer.value;
  const frames = useMemo(() => (flame?.frames.length ? unpack(flame) : []), [flame]);
  const rowCount = frames.reduce((most, { row }) => Math.max(most, row + 1), 0);
  useKeys({ Backspace: goBack });
  useLayoutEffect(() => {
    const top = (flame?.pathLength ?? 0) * FRAME_HEIGHT;
    if (top < scrollTop || top > scrollTop + size.height / 2) scroller.current?.scrollTo(0, top - 3 * FRAME_HEIGHT);
  }, [flame?.pathLength]);

  /** Other options may have left only some of the earlier zooms in the tree. */
  function goBack(event?: Event): void {
    event?.preventDefault();
    showTrail(view.inside.value.filter((id) => frames.some((frame) => frame.isAncestor && frame.id === id)));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const from = focused ?? frames[flame?.pathLength ?? 0];
    if (!from || event.altKey || !/^(Arrow|Enter$)/.test(event.key)) return;
    event.preventDefault();
    const to = event.key === "Enter" ? from : (neighbourOf(from, event.key, frames) ?? from);
    if (event.key === "Enter") goInto(to);
    setFocusedId(to.id);
    setPointer(undefined);
    scroller.current?.scrollTo(0, clamp(scrollTop, (to.row + 1) * FRAME_HEIGHT - size.height, to.row * FRAME_HEIGHT));
  }

  /** The middle of a frame's lower edge. */
  function pointOf({ left, width, row }: FlameFrame): Point {
    const box = scroller.current?.getBoundingClientRect() ?? { left: 0, top: 0 };
    return {
      clientX: box.left + (left + width / 2) * size.width,
      clientY: box.top + (row + 1) * FRAME_HEIGHT - scrollTop,
    };
  }

  function frameAt({ clientX, clientY }: Point): FlameFrame | undefined {
    const { left, top } = scroller.current?.getBoundingClientRect() ?? { left: 0, top: 0 };
    const [share, row] = [(clientX - left) / size.width, Math.floor((clientY - top + scrollTop) / FRAME_HEIGHT)];
    return frames.find((frame) => frame.row === row && frame.left <= share && share < frame.left + frame.width);
  }

  /** Zooms to a frame. Earlier zooms stay in the history only if they were to its ancestors. */
  function goInto(frame: FlameFrame | undefined): void {
    if (!frame) return;
    const above = frames.filter(({ row }) => row < frame.row).map(({ id }) => id);
    showTrail(frame.id === 0 ? [] : [...view.inside.value.filter((id) => above.includes(id)), frame.id]);
  }

  const focused = frames.find(({ id }) => id === focusedId);
  const hovered = pointer ? frameAt(pointer) : focused;
  return (
    <>
      <VoidingCaveats caveats={caveatsOf(answer)} />
      <div class="panel flame" aria-busy={answer.isBusy}>
        <div
          ref={scroller}
          class="flame-scroller"
          role="application"
          aria-label="Frames"
          // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys move among its frames
          tabIndex={0}
          onKeyDown={onKeyDown}
          onBlur={() => setFocusedId(undefined)}
          onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
        >
          {/* biome-ignore lint/a11y: the element around it has the keys */}
          <div
            style={{ height: `${Math.max(rowCount * FRAME_HEIGHT, size.height)}px`, cursor: hovered ? "pointer" : "" }}
            onPointerMove={({ clientX, clientY }) => setPointer({ clientX, clientY })}
            onPointerLeave={() => setPointer(undefined)}
            onClick={(event) => goInto(frameAt(event))}
            onContextMenu={goBack}
          >
            <Canvas
              {...size}
              label="Flame graph"
              draw={(pen) => drawFlame(pen, frames, flame?.isComparison ?? false, size, scrollTop)}
              inputs={[frames, scrollTop]}
            />
            {hovered && (
              <i
                class="flame-outline"
                style={{
                  left: `${hovered.left * 100}%`,
                  width: `calc(${hovered.width * 100}% - 1px)`,
                  top: `${hovered.row * FRAME_HEIGHT}px`,
                  height: `${FRAME_HEIGHT - 1}px`,
                }}
              />
            )}
          </div>
        </div>
        <TreeStatus tree={tree} answer={answer} isEmpty={frames.length === 0} />
        {hovered && flame && <FrameTip at={pointer ?? pointOf(hovered)} frame={hovered} flame={flame} />}
      </div>
      <TreeFooter tree={tree} answer={answer}>
        {flame?.isComparison && (
          <span>
            · Width is how much changed: <b class="grew">grew</b>, <b class="shrank">shrank</b>
          </span>
        )}
      </TreeFooter>
    </>
  );
}

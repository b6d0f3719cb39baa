// One lane's picture.

import type { Span, Track, Tracks } from "../api/types";
import { clamp } from "../clamp";
import { bytes, duration } from "../format";
import type { Times } from "../state/fields";
import { kindLabel } from "../state/recordings";
import { colour } from "../state/theme";
import { type Pen, snap, writeFitted } from "../widgets/Canvas";
import { FAMILIES, type LaneRow } from "./lanes";
import { shareOf, ticks } from "./viewport";

/** The pixels above the highest value, where the scale's label goes. */
const HEADROOM = 16;

export interface Plotted {
  grid: Omit<Tracks, "tracks">;
  track: Track;
}

interface Sheet {
  pen: Pen;
  width: number;
  height: number;
  x(time: number): number;
}

/** For each layer, its values added to those of the layers under it. */
function stacked({ layers }: Track): number[][] {
  let below: number[] = [];
  return layers.map(({ values }) => {
    below = values.map((value, bucket) => value + (below[bucket] ?? 0));
    return below;
  });
}

function drawBars({ pen, height, x }: Sheet, { grid, track }: Plotted, y: (value: number) => number): void {
  const gap = x(grid.start + grid.step * grid.count) - x(grid.start) >= 3 * grid.count ? 1 : 0;
  for (const [layer, tops] of [...stacked(track).entries()].reverse()) {
    pen.fillStyle = colour(`layer-${track.layers[layer]?.name}`);
    for (const [bucket, top] of tops.entries()) {
      if (!track.layers[layer]?.values[bucket]) continue;
      const start = grid.start + bucket * grid.step;
      const [left, edge] = [x(start), Math.min(y(top), height - 1)];
      pen.fillRect(left, edge, Math.max(x(start + grid.step) - left - gap, 1), height - edge);
    }
  }
}

function drawAreas({ pen, height, x }: Sheet, { grid, track }: Plotted, y: (value: number) => number): void {
  const corners = (tops: number[]): [number, number][] =>
    tops.flatMap((top, at) => [at, at + 1].map((edge): [number, number] => [x(grid.start + edge * grid.step), y(top)]));
  let floor: [number, number][] = [grid.start, grid.start + grid.count * grid.step].map((time) => [x(time), height]);
  for (const [layer, tops] of stacked(track).entries()) {
    const [outline, roof] = [new Path2D(), corners(tops)];
    for (const corner of roof) outline.lineTo(...corner);
    const area = new Path2D(outline);
    for (const corner of floor.toReversed()) area.lineTo(...corner);
    pen.fillStyle = pen.strokeStyle = colour(`layer-${track.layers[layer]?.name}`);
    // The upper layers are thin, and would be lost under outlines of their own.
    pen.globalAlpha = layer === 0 ? 0.28 : 0.5;
    pen.fill(area);
    pen.globalAlpha = 1;
    pen.lineWidth = 1.25;
    if (layer === 0) pen.stroke(outline);
    floor = roof;
  }
}

/** Faults that overlap in time go on rows of their own. */
function layOutSpans(spans: Span[], height: number): { rows: number[]; pitch: number; margin: number } {
  const rowEnds: number[] = [];
  const rows = spans.map(([start, length]) => {
    const free = rowEnds.findIndex((end) => end <= start);
    const row = free < 0 ? rowEnds.length : free;
    rowEnds[row] = start + length;
    return row;
  });
  const pitch = Math.min(24, (height - 6) / rowEnds.length);
  return { rows, pitch, margin: (height - pitch * rowEnds.length) / 2 };
}

/** Of the faults in progress during `times`, the one that is drawn nearest to `y` pixels from a lane's top. */
export function spanAt(spans: Span[], lane: LaneRow, [from, to]: Times, y: number): Span | undefined {
  const { rows, pitch, margin } = layOutSpans(spans, lane.height - 1);
  const placed = spans.map((span, index) => ({
    span,
    distance: Math.abs(margin + ((rows[index] ?? 0) + 0.5) * pitch - y),
  }));
  const under = placed.filter(({ span: [start, length] }) => start <= to && start + length >= from);
  return under.sort((a, b) => a.distance - b.distance)[0]?.span;
}

/** The time of which a bounded file has kept only totals. */
function drawDropped({ pen, height, x }: Sheet, until: number): void {
  const right = Math.min(x(until), pen.canvas.width);
  pen.fillStyle = colour("level");
  pen.fillRect(0, 0, right, height);
  pen.fillStyle = colour("muted");
  writeFitted(pen, "Dropped to keep the file small: only totals are left", 6, height / 2, right - 12);
}

function drawSpans({ pen, width, height, x }: Sheet, spans: Span[]): void {
  const { rows, pitch, margin } = layOutSpans(spans, height);
  for (const [index, [start, length, kind]] of spans.entries()) {
    const [left, top] = [x(start), snap(margin + (rows[index] ?? 0) * pitch)];
    const room = Math.min(x(start + length), width) - Math.max(left, 0);
    pen.fillStyle = colour(`layer-${kind}`);
    pen.beginPath();
    pen.roundRect(left, top, Math.max(x(start + length) - left, 1), Math.max(pitch - 2, 1), room > 6 ? 3 : 0);
    pen.fill();
    if (room < 48 || pitch < 15) continue;
    pen.fillStyle = colour(`on-${kind}`) || colour("on-layer");
    writeFitted(
      pen,
      `${kindLabel(kind)} · ${duration(length)}`,
      Math.max(left, 0) + 5,
      top + pitch / 2 - 0.5,
      room - 10,
    );
  }
}

function drawPeak({ pen, width, height }: Sheet, left: number, top: number, text: string): void {
  if (left < -1 || left > width + 1) return;
  const [room, middle] = [pen.measureText(text).width, clamp(left, 3, width - 3)];
  pen.fillStyle = colour("layer-heap");
  pen.fillRect(middle - 0.5, top, 1, height);
  pen.beginPath();
  pen.arc(middle, top, 3, 0, 2 * Math.PI);
  pen.fill();
  pen.fillStyle = colour("text");
  pen.fillText(text, clamp(left - room / 2, Math.min(76, width - room), width - room - 4), top - 8);
}

export function drawTrack(
  pen: Pen,
  row: LaneRow,
  plotted: Plotted | undefined,
  times: Times,
  width: number,
  droppedUntil: number,
): void {
  const [height, look] = [row.height - 1, FAMILIES[row.family]];
  // Far outside the canvas, coordinates lose their precision.
  const x = (time: number): number => snap(clamp(shareOf(times, time) * width, -1e6, 1e6));
  const sheet: Sheet = { pen, width, height, x };
  pen.fillStyle = colour("grid");
  for (const tick of ticks(times, width).times) pen.fillRect(x(tick), 0, 1, height);
  if (droppedUntil > times[0] && !look.isLevel) drawDropped(sheet, droppedUntil);
  if (plotted?.track.spans) drawSpans(sheet, plotted.track.spans);
  if (!plotted || plotted.track.spans) return;

  const greatest = Math.max(0, ...(stacked(plotted.track).at(-1) ?? []));
  if (greatest === 0) return;
  const y = (value: number): number => snap(height - (value / greatest) * (height - HEADROOM));
  (look.isLevel ? drawAreas : drawBars)(sheet, plotted, y);
  const per = row.family === "faults" ? ` in ${duration(plotted.grid.step).replace(/\.0+ /, " ")}` : "";
  pen.fillStyle = colour("faint");
  pen.fillText(look.scale(greatest) + per, 6, 8);
  const { peakTime, figure } = row.heading ?? {};
  if (row.family === "heap" && typeof peakTime === "number" && figure === greatest) {
    drawPeak(sheet, x(peakTime), y(figure), `peak ${bytes(figure)}`);
  }
}

// Bands that are stacked over time.

import { bytes, instant } from "../format";
import type { Times } from "../state/fields";
import { colour } from "../state/theme";
import { shareOf, ticks, timeAt } from "../timeline/viewport";
import { type Pen, snap } from "../widgets/Canvas";
import type { Size } from "../widgets/useSize";

const MARGIN = { left: 72, right: 8, top: 10, bottom: 20 };

export interface Band {
  /** Its name in the URL. */
  key: string;
  label: string;
  /** Its colour, as one of the theme's layers. */
  layer: string;
  /** One for each of the chart's times. */
  values: number[];
}

export interface Chart {
  /** The whole width. */
  range: Times;
  times: number[];
  /** Each value holds until the next. Otherwise a line joins them. */
  isStepped: boolean;
  /** From the bottom up. */
  bands: Band[];
}

function inner({ width, height }: Size): Size {
  return { width: width - MARGIN.left - MARGIN.right, height: height - MARGIN.top - MARGIN.bottom };
}

function topsOf({ bands }: Chart): number[][] {
  let below: number[] = [];
  return bands.map(({ values }) => {
    below = values.map((value, place) => value + (below[place] ?? 0));
    return below;
  });
}

function highestOf(tops: number[][]): number {
  return Math.max(1, ...(tops.at(-1) ?? []));
}

/** The place in `times` that is nearest to a point, and the band under it. */
export function bandAt(chart: Chart, size: Size, x: number, y: number): { place: number; band?: Band } | undefined {
  const [{ width, height }, tops, { times }] = [inner(size), topsOf(chart), chart];
  const time = timeAt(chart.range, (x - MARGIN.left) / width);
  const before = times.findLastIndex((it) => it <= time);
  if (before < 0 || time > chart.range[1]) return undefined;
  const [from = 0, to = from] = times.slice(before);
  const share = chart.isStepped || to === from ? 0 : (time - from) / (to - from);
  const level = (1 - (y - MARGIN.top) / height) * highestOf(tops);
  const isAbove = (top: number[]): boolean => (top[before] ?? 0) * (1 - share) + (top[before + 1] ?? 0) * share > level;
  return { place: before + Math.round(share), band: level < 0 ? undefined : chart.bands[tops.findIndex(isAbove)] };
}

export function drawBands(pen: Pen, chart: Chart, size: Size, chosen: string): void {
  const [{ width, height }, tops, { range, times }] = [inner(size), topsOf(chart), chart];
  const highest = highestOf(tops);
  const x = (time: number): number => MARGIN.left + Math.max(0, Math.min(1, shareOf(range, time))) * width;
  const y = (value: number): number => MARGIN.top + (1 - value / highest) * height;
  const marks = ticks(range, width);
  pen.textAlign = "center";
  for (const time of marks.times) {
    pen.fillStyle = colour("grid");
    pen.fillRect(snap(x(time)), y(highest), 1, height + 4);
    pen.fillStyle = colour("muted");
    if (x(time) < size.width - 20) pen.fillText(instant(time, marks.step), x(time), y(0) + 12);
  }
  pen.textAlign = "right";
  for (const value of [0, Math.round(highest / 2), highest]) {
    pen.fillStyle = colour("grid");
    pen.fillRect(MARGIN.left - 4, snap(y(value)), width + 4, 1);
    pen.fillStyle = colour("muted");
    pen.fillText(bytes(value), MARGIN.left - 8, y(value));
  }

  const edge = (values: number[]): [number, number][] =>
    times.flatMap((time, place) => {
      const ends = chart.isStepped ? [time, times[place + 1] ?? range[1]] : [time];
      return ends.map((end): [number, number] => [x(end), y(values[place] ?? 0)]);
    });
  const hasChosen = chart.bands.some(({ key }) => key === chosen);
  for (const [place, { key, layer }] of chart.bands.entries()) {
    const area = new Path2D();
    for (const corner of [...edge(tops[place] ?? []), ...edge(tops[place - 1] ?? []).reverse()]) area.lineTo(...corner);
    pen.globalAlpha = hasChosen && key !== chosen ? 0.35 : 0.9;
    pen.fillStyle = colour(`layer-${layer}`);
    pen.fill(area);
  }
}

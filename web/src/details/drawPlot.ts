// Faults as dots: time runs to the right, and addresses upwards.

import type { Plot } from "../api/types";
import { instant } from "../format";
import { colour } from "../state/theme";
import { shareOf, ticks } from "../timeline/viewport";
import { type Pen, snap } from "../widgets/Canvas";
import type { Size } from "../widgets/useSize";

const MARGIN = { left: 124, right: 16, top: 14, bottom: 28 };
const CELL_PIXELS = 3;
const ADDRESS_LABELS = 4;

function inner({ width, height }: Size): Size {
  return { width: width - MARGIN.left - MARGIN.right, height: height - MARGIN.top - MARGIN.bottom };
}

export function gridFor(size: Size): { columns: number; rows: number } {
  const cells = (pixels: number): number => Math.max(1, Math.floor(pixels / CELL_PIXELS));
  return { columns: cells(inner(size).width), rows: cells(inner(size).height) };
}

export function addressAt(plot: Plot, share: number): string {
  return `0x${(BigInt(plot.lowest) + BigInt(Math.round(plot.bytes * share))).toString(16)}`;
}

/** The nearest cell within reach of the pointer, since one alone is too small to hit. */
export function cellAt(plot: Plot, size: Size, x: number, y: number): Plot["cells"][number] | undefined {
  const { width, height } = inner(size);
  const column = ((x - MARGIN.left) / width) * plot.columns - 0.5;
  const row = (1 - (y - MARGIN.top) / height) * plot.rows - 0.5;
  const distance = (cell: Plot["cells"][number]): number => Math.hypot(cell[0] - column, cell[1] - row);
  return plot.cells.filter((cell) => distance(cell) < 3).sort((a, b) => distance(a) - distance(b))[0];
}

export function drawPlot(pen: Pen, plot: Plot, size: Size): void {
  const { width, height } = inner(size);
  const x = (share: number): number => snap(MARGIN.left + share * width);
  const y = (share: number): number => snap(MARGIN.top + (1 - share) * height);
  const rule = (left: number, top: number, across: number, down: number): void => {
    pen.fillStyle = colour("grid");
    pen.fillRect(left, top, across, down);
    pen.fillStyle = colour("muted");
  };
  const marks = ticks([plot.from, plot.to], width);
  pen.textAlign = "center";
  for (const time of marks.times) {
    const left = x(shareOf([plot.from, plot.to], time));
    rule(left, y(1), 1, height + 4);
    pen.fillText(instant(time, marks.step), left, y(0) + 15);
  }
  pen.textAlign = "right";
  pen.font = `11px ${colour("mono")}`;
  for (let label = 0; label <= ADDRESS_LABELS; label++) {
    rule(x(0) - 4, y(label / ADDRESS_LABELS), width + 4, 1);
    pen.fillText(addressAt(plot, label / ADDRESS_LABELS), x(0) - 10, y(label / ADDRESS_LABELS));
  }
  pen.imageSmoothingEnabled = false;
  pen.drawImage(cellsAsPixels(plot), x(0), y(1), width, height);
}

/** Sets pixels directly, which is much quicker than drawing a rectangle for each of tens of thousands of cells. */
function cellsAsPixels({ columns, rows, cells }: Plot): OffscreenCanvas {
  const [image, canvas] = [new ImageData(columns, rows), new OffscreenCanvas(columns, rows)];
  const pixels = new DataView(image.data.buffer);
  const densest = cells.reduce((most, cell) => Math.max(most, cell[2]), 1);
  const kinds = [...new Set(cells.map((cell) => cell[3]))];
  const colours = new Map(kinds.map((kind) => [kind, Number.parseInt(colour(`layer-${kind}`).slice(1), 16)]));
  for (const [column, row, count, kind] of cells) {
    const opacity = Math.round(115 + (140 * Math.log1p(count)) / Math.log1p(densest));
    pixels.setUint32(4 * ((rows - 1 - row) * columns + column), (colours.get(kind) ?? 0) * 256 + opacity);
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

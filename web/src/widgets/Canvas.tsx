import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { colour, isDark } from "../state/theme";
import type { Size } from "./useSize";

export type Pen = CanvasRenderingContext2D;

interface Props extends Size {
  label: string;
  /** Draws in CSS pixels, on a cleared canvas. */
  draw(pen: Pen): void;
  /** It is drawn again when one of these changes, or the size or the theme. */
  inputs: unknown[];
}

export function Canvas({ width, height, label, draw, inputs }: Props): JSX.Element {
  const element = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const pen = element.current?.getContext("2d");
    if (!pen) return;
    pen.canvas.width = Math.round(width * devicePixelRatio);
    pen.canvas.height = Math.round(height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${colour("sans")}`;
    pen.textBaseline = "middle";
    draw(pen);
  }, [width, height, isDark.value, devicePixelRatio, ...inputs]);
  return <canvas ref={element} role="img" aria-label={label} style={{ width: `${width}px`, height: `${height}px` }} />;
}

/** The nearest edge of a device pixel, where a shape is sharp. */
export function snap(position: number): number {
  return Math.round(position * devicePixelRatio) / devicePixelRatio;
}

/** Writes as much of `text` as fits in `room`. */
export function writeFitted(pen: Pen, text: string, x: number, y: number, room: number): void {
  // No letter is narrower than this, and measuring a name of several thousand is slow.
  let shown = text.slice(0, Math.floor(room / 3));
  let width = pen.measureText(shown).width;
  if (shown === text && width <= room) return void pen.fillText(text, x, y);
  while (shown.length > 1 && width > room - 9) {
    shown = shown.slice(0, Math.min(shown.length - 1, Math.ceil((shown.length * (room - 9)) / width)));
    width = pen.measureText(shown).width;
  }
  if (shown.length > 1) pen.fillText(`${shown}…`, x, y);
}

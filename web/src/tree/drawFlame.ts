// The flame graph's picture. Its top row is the whole, and callees hang below their callers.

import type { Flame, FlameSymbol } from "../api/types";
import { shortName } from "../format";
import { colour, isDark } from "../state/theme";
import { type Pen, snap, writeFitted } from "../widgets/Canvas";
import type { Size } from "../widgets/useSize";

export const FRAME_HEIGHT = 20;

export interface FlameFrame extends FlameSymbol {
  id: number;
  row: number;
  left: number;
  width: number;
  growth: number;
  own: number;
  total: number;
  percent: number | null;
  count: number;
  /** It is an ancestor of the frame that was zoomed into. */
  isAncestor: boolean;
}

export function unpack({ frames, symbols, pathLength, total: whole }: Flame): FlameFrame[] {
  const all = { name: "All", library: null, isLevel: true, isSystem: false, isMatch: false };
  const root = { ...all, ...whole, id: 0, row: 0, left: 0, width: 1, growth: 0, own: 0, total: whole.value };
  const others = frames.map(([id, symbol, depth, left, width, growth, own, total, percent, count]) => {
    const figures = { growth, own, total, percent, count };
    return { ...(symbols[symbol] ?? all), id, row: depth + 1, left, width, ...figures };
  });
  return [root, ...others].map((frame) => ({ ...frame, isAncestor: frame.row < pathLength }));
}

/** From 0 to 1, and always the same for one name, so that a function keeps its colour in every graph. */
function shadeOf(name: string): number {
  let hash = 0;
  for (let at = 0; at < Math.min(name.length, 64); at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  return (hash >>> 8) / 2 ** 24;
}

/**
 * The program's code is warm and the system's is cool, with a hue for each library. In a comparison, orange grew and
 * blue shrank.
 */
function fillOf(frame: FlameFrame, isComparison: boolean): string {
  const [lightness, shade] = [isDark.value ? 0.76 : 0.85, shadeOf(frame.name)];
  if (frame.isMatch) return colour("match");
  if (frame.isLevel) return colour("level");
  if (isComparison) {
    const strength = Math.abs(frame.growth);
    return `oklch(${lightness - 0.03 * strength} ${0.01 + 0.09 * strength} ${frame.growth > 0 ? 45 : 245})`;
  }
  if (frame.isSystem)
    return `oklch(${lightness + 0.04 * shade - (isDark.value ? 0.08 : 0)} 0.055 ${190 + 100 * shadeOf(frame.library ?? "")})`;
  return `oklch(${lightness + 0.05 * shade - 0.02} 0.11 ${38 + 42 * shade})`;
}

export function drawFlame(pen: Pen, frames: FlameFrame[], isComparison: boolean, size: Size, scrollTop: number): void {
  pen.font = `12px ${colour("sans")}`;
  for (const frame of frames) {
    const top = snap(frame.row * FRAME_HEIGHT - scrollTop);
    if (top < -FRAME_HEIGHT || top > size.height) continue;
    const left = snap(frame.left * size.width);
    const width = Math.max(snap((frame.left + frame.width) * size.width) - left - 1, 0.5);
    pen.globalAlpha = frame.isAncestor ? 0.4 : 1;
    pen.fillStyle = fillOf(frame, isComparison);
    pen.beginPath();
    pen.roundRect(left, top, width, FRAME_HEIGHT - 1, width > 8 ? 3 : 0);
    pen.fill();
    if (width < 28) continue;
    pen.globalAlpha = 1;
    // In the dark theme an ancestor is too dim for dark letters.
    const isDim = frame.isAncestor || (frame.isLevel && !frame.isMatch);
    pen.fillStyle = colour(isDim ? "text" : "on-layer");
    writeFitted(pen, shortName(frame.name, width / 6.5), left + 5, top + FRAME_HEIGHT / 2, width - 8);
  }
}

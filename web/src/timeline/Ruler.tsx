import type { JSX } from "preact";
import { instant } from "../format";
import type { Times } from "../state/fields";
import { colour } from "../state/theme";
import { Canvas, type Pen, snap } from "../widgets/Canvas";
import { shareOf, ticks } from "./viewport";

const HEIGHT = 28;

interface Props {
  times: Times;
  duration: number;
  selected: Times | undefined;
  width: number;
}

/** The times on the screen, under a bar that shows where they lie in the whole recording. */
export function Ruler({ times, duration, selected, width }: Props): JSX.Element {
  function draw(pen: Pen): void {
    const x = (time: number): number => snap(shareOf(times, time) * width);
    if (selected) {
      pen.fillStyle = colour("accent-wash");
      pen.fillRect(x(selected[0]), 0, x(selected[1]) - x(selected[0]), HEIGHT);
    }
    const marks = ticks(times, width);
    for (const time of marks.times) {
      pen.fillStyle = colour("border-strong");
      pen.fillRect(x(time), 10, 1, HEIGHT);
      pen.fillStyle = colour("muted");
      const label = instant(time, marks.step);
      if (x(time) + pen.measureText(label).width + 6 < width) pen.fillText(label, x(time) + 5, 17);
    }
    if (times[1] - times[0] < duration) {
      pen.fillStyle = colour("border");
      pen.fillRect(0, 0, width, 3);
      pen.fillStyle = colour("accent");
      pen.fillRect((times[0] / duration) * width - 2, 0, ((times[1] - times[0]) / duration) * width + 4, 3);
    }
  }
  const label = `Ruler from ${instant(times[0], 1)} to ${instant(times[1], 1)}`;
  return <Canvas width={width} height={HEIGHT} label={label} draw={draw} inputs={[...times, selected]} />;
}

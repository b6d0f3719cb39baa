import type { JSX } from "preact";

/** Strokes on a grid of 16 by 16. */
const PATHS = {
  alert: "M8 2 14.5 13.5h-13zM8 6.5v3M8 11.5v.01",
  arrow: "M3 8h10M9 4l4 4-4 4",
  check: "M3 8.5 6.5 12 13 4.5",
  chevron: "M6 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  cut: "M6 6l7.5 7M6 10l7.5-7M6 4.5a1.8 1.8 0 1 0 0 .01M6 11.5a1.8 1.8 0 1 0 0 .01",
  down: "M4 6l4 4 4-4",
  download: "M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
  folder: "M2 3.5h4l1.5 2H14v7H2z",
  help: "M5.7 5.8a2.3 2.3 0 1 1 3.3 2.1C8.3 8.3 8 8.7 8 9.5M8 12.5v.01",
  moon: "M13.5 9.5A6 6 0 1 1 6.5 2.5a5 5 0 0 0 7 7z",
  search: "M11.5 7a4.5 4.5 0 1 0 0 .01M10.5 10.5 14 14",
  sun: "M11 8a3 3 0 1 0 0 .01M8 1v1M8 14v1M1 8h1M14 8h1M3 3l.8.8M12.2 12.2l.8.8M3 13l.8-.8M12.2 3.8 13 3",
  swap: "M2.5 5h11M11 2.5 13.5 5 11 7.5M13.5 11h-11M5 8.5 2.5 11 5 13.5",
};

export function Icon({ name }: { name: keyof typeof PATHS }): JSX.Element {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

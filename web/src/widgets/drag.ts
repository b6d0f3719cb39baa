/** Follows the pointer that went down in `start` until it is released, wherever it goes. */
export function drag(
  start: PointerEvent,
  onMove: (event: PointerEvent) => void,
  onEnd?: (event: PointerEvent) => void,
): void {
  const [target, listening] = [start.currentTarget as HTMLElement, new AbortController()];
  const { signal } = listening;
  target.setPointerCapture(start.pointerId);
  target.addEventListener("pointermove", onMove, { signal });
  for (const ending of ["pointerup", "pointercancel"] as const) {
    const end = (event: PointerEvent): void => {
      listening.abort();
      onEnd?.(event);
    };
    target.addEventListener(ending, end, { signal });
  }
}

import { useLayoutEffect, useRef } from "preact/hooks";

/** Shortcuts for the whole page, by `KeyboardEvent.key`. They are off while the user types or a dialog is open. */
export function useKeys(actions: Record<string, () => void>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      const isTyping = (event.target as Element).matches("input:is([type=text], [type=search], [type=number])");
      const isBlocked = isTyping || document.querySelector("dialog[open], :popover-open") !== null;
      const action = latest.current[event.key];
      if (!action || isBlocked || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}

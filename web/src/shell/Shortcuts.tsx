import type { JSX } from "preact";
import { Dialog } from "../widgets/Dialog";

const SHORTCUTS: Record<string, [keys: string[], action: string][]> = {
  Timeline: [
    [["w", "s"], "Zoom in and out at the pointer"],
    [["a", "d"], "Pan left and right"],
    [["Wheel"], "Zoom, or with Shift pan"],
    [["Drag"], "Select a time on some lanes"],
    [["Shift", "Drag"], "Pan, as dragging the ruler does"],
    [["v"], "Select the time on the screen, on the focused lane or on all"],
    [["z"], "Zoom to the selection"],
    [["0"], "Show the whole recording"],
    [["Esc"], "Clear the selection"],
  ],
  "Call tree and flame graph": [
    [["f"], "Switch between the two"],
    [["i"], "Invert"],
    [["h"], "Hide system libraries"],
    [["/"], "Input Filter"],
    [["x"], "Cut the selected symbol"],
    [["Shift", "x"], "Cut its library"],
    [["←", "↑", "↓", "→"], "Move among the frames"],
    [["Click", "Enter"], "Go into a frame"],
    [["Right click", "⌫"], "Go back one step"],
  ],
  Tables: [
    [["↑", "↓"], "Move, as do Home, End and the page keys"],
    [["←", "→"], "Close and open a row"],
    [["Enter"], "Go to its events, stacks or time"],
  ],
  Anywhere: [
    [["1", "2", "…"], "Switch tabs"],
    [["[", "]"], "The tab before, and the next"],
    [["o"], "Open files"],
    [["t"], "Light or dark"],
    [["?"], "This sheet"],
  ],
};

export function Shortcuts({ onClose }: { onClose(): void }): JSX.Element {
  return (
    <Dialog title="Keyboard and mouse" onClose={onClose}>
      <div class="shortcuts">
        {Object.entries(SHORTCUTS).map(([title, shortcuts]) => (
          <section key={title}>
            <h3>{title}</h3>
            {shortcuts.map(([keys, action]) => (
              <p key={action}>
                <span>{action}</span>
                {keys.map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </p>
            ))}
          </section>
        ))}
      </div>
    </Dialog>
  );
}

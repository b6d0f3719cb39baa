// The options and the filters that the call tree, the flame graph and the table of functions share.

import type { ComponentChildren, JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Line, TreeQuestion } from "../api/types";
import { sentence, shortName } from "../format";
import { recordings } from "../state/recordings";
import { amend, go, toggled, view } from "../state/view";
import { parseCount } from "../typed";
import { Menu, Switch, Tag } from "../widgets/controls";
import { Icon } from "../widgets/Icon";
import { useKeys } from "../widgets/useKeys";
import { isOfFaults, nounOf } from "./question";

const LEVELS = { process: "Process", operation: "Operation", thread: "Thread" };

export function HideSystem(): JSX.Element {
  return (
    <Switch label="Hide System Libraries" isOn={view.hideSystem.value} onChange={(hideSystem) => go({ hideSystem })} />
  );
}

export function Options({ tree }: { tree: TreeQuestion }): JSX.Element {
  const hidden = view.hiddenLevels.value;
  const levels = Object.entries(LEVELS).filter(([level]) => level !== "operation" || isOfFaults(tree.metric));
  useKeys({ i: () => go({ invert: !tree.invert }), h: () => go({ hideSystem: !tree.hideSystem }) });
  return (
    <Menu label="Options" look={tree.invert || tree.hideSystem || tree.showInterpreter ? "button active" : "button"}>
      <Switch label="Invert" isOn={view.invert.value} onChange={(invert) => go({ invert })} />
      <HideSystem />
      {recordings.value.some(({ hasPython }) => hasPython) && (
        <Switch
          label="Show the Interpreter's Frames"
          isOn={view.showInterpreter.value}
          onChange={(showInterpreter) => go({ showInterpreter })}
        />
      )}
      <h3>Levels above the stacks</h3>
      {levels.map(([level, label]) => (
        <Switch
          key={level}
          label={label}
          isOn={!hidden.includes(level)}
          onChange={() => go({ hiddenLevels: toggled(hidden, level) })}
        />
      ))}
    </Menu>
  );
}

interface CountLimitProps {
  label: string;
  field: "leastCount" | "greatestCount";
  placeholder: string;
}

function CountLimit({ label, field, placeholder }: CountLimitProps): JSX.Element {
  const [typed, setTyped] = useState("");
  const countIn = (text: string): number | undefined => parseCount(text).value;
  // The text stays as it was typed, such as `20k`, unless Back or a link has changed the limit.
  const text = countIn(typed) === view[field].value ? typed : `${view[field].value ?? ""}`;
  const problem = text.trim() === "" ? undefined : parseCount(text).problem;
  function onInput(text: string): void {
    setTyped(text);
    amend({ [field]: countIn(text) });
  }
  return (
    <div class="field">
      <label for={field}>{label}</label>
      <input
        id={field}
        type="text"
        autocomplete="off"
        placeholder={placeholder}
        aria-invalid={problem !== undefined}
        value={text}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
      />
      {problem && <small role="alert">{sentence(problem)}</small>}
    </div>
  );
}

export function CountFilter({ tree }: { tree: TreeQuestion }): ComponentChildren {
  if (tree.base || !nounOf(tree.metric)) return null;
  const isOn = (view.leastCount.value ?? view.greatestCount.value) !== undefined;
  return (
    <Menu label="Sample Count Filter" look={isOn ? "button active" : "button"}>
      <p>Shows the nodes with this many events under them, and their ancestors.</p>
      <div class="pair">
        <CountLimit label="Minimum" field="leastCount" placeholder="0" />
        <CountLimit label="Maximum" field="greatestCount" placeholder="∞" />
      </div>
    </Menu>
  );
}

export function CutButtons({ selected }: { selected: Line | undefined }): JSX.Element {
  const symbol = selected && !selected.level ? selected.name : undefined;
  const library = selected?.library ?? undefined;
  const cut = (field: "cutSymbols" | "cutLibraries", name: string | undefined): void => {
    if (name !== undefined) go({ [field]: [...new Set([...view[field].value, name])], node: undefined, inside: [] });
  };
  useKeys({ x: () => cut("cutSymbols", symbol), X: () => cut("cutLibraries", library) });
  const button = (label: string, field: "cutSymbols" | "cutLibraries", name: string | undefined): JSX.Element => (
    <button
      type="button"
      class="button"
      disabled={name === undefined}
      title={name === undefined ? "Select a function first" : `Cut ${name} and all below it`}
      onClick={() => cut(field, name)}
    >
      {label}
    </button>
  );
  return (
    <span class="joined">
      {button("Symbol Filter", "cutSymbols", symbol)}
      {button("Library Filter", "cutLibraries", library)}
    </span>
  );
}

export function CutList(): ComponentChildren {
  const tags = (field: "cutSymbols" | "cutLibraries", what: string): JSX.Element[] =>
    view[field].value.map((name) => (
      <Tag key={what + name} undo={`Reset ${name}`} onUndo={() => go({ [field]: toggled(view[field].value, name) })}>
        <span class="muted">{what}</span> {shortName(name, 60)}
      </Tag>
    ));
  const through = view.through.value.length > 0 && (
    <Tag key="through" undo="Show all stacks" onUndo={() => go({ through: [] })}>
      <span class="muted">only through</span> {view.through.value.map((it) => shortName(it, 40)).join(" ← ")}
    </Tag>
  );
  const all = [...(through ? [through] : []), ...tags("cutSymbols", "symbol"), ...tags("cutLibraries", "library")];
  return (
    all.length > 0 && (
      <section class="toolbar" aria-label="Cuts">
        <Icon name="cut" />
        {all}
        <button type="button" class="link" onClick={() => go({ cutSymbols: [], cutLibraries: [], through: [] })}>
          Reset all
        </button>
      </section>
    )
  );
}

export function InputFilter(): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => input.current?.select() });
  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Input Filter"
        placeholder="Input Filter"
        spellcheck={false}
        value={view.keyword.value}
        onInput={({ currentTarget }) => amend({ keyword: currentTarget.value })}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
      />
    </label>
  );
}

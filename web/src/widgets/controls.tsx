// The small controls that toolbars and forms are made of.

import type { ComponentChildren, JSX } from "preact";
import { useId, useRef } from "preact/hooks";
import { Icon } from "./Icon";

export interface Option<Value> {
  value: Value;
  label: string;
  /** Why it cannot be chosen. */
  whyNot?: string | null;
}

interface ChoiceProps<Value> {
  label: string;
  options: Option<Value>[];
  value: Value;
  onChange(value: Value): void;
}

export function Segmented<Value>({ label, options, value, onChange }: ChoiceProps<Value>): JSX.Element {
  return (
    <fieldset class="segmented" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.label}
          type="button"
          aria-pressed={option.value === value}
          disabled={Boolean(option.whyNot)}
          title={option.whyNot ?? undefined}
          onClick={() => onChange(option.value)}
        >
          {option.label}
        </button>
      ))}
    </fieldset>
  );
}

export function Select<Value>({ label, options, value, onChange }: ChoiceProps<Value>): JSX.Element {
  function choose({ selectedIndex }: HTMLSelectElement): void {
    const option = options[selectedIndex];
    if (option) onChange(option.value);
  }
  return (
    <span class="select">
      <select aria-label={label} value={`${value}`} onChange={(event) => choose(event.currentTarget)}>
        {options.map((option) => (
          <option key={`${option.value}`} value={`${option.value}`}>
            {option.label}
          </option>
        ))}
      </select>
      <Icon name="down" />
    </span>
  );
}

interface SwitchProps {
  label: string;
  isOn: boolean;
  isDisabled?: boolean;
  onChange(isOn: boolean): void;
}

export function Switch({ label, isOn, isDisabled, onChange }: SwitchProps): JSX.Element {
  return (
    <label class="switch">
      <input
        type="checkbox"
        role="switch"
        aria-checked={isOn}
        checked={isOn}
        disabled={isDisabled}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      {label}
    </label>
  );
}

interface MenuProps {
  label: ComponentChildren;
  /** The classes of its button. */
  look: string;
  children: ComponentChildren;
}

export function Menu({ label, look, children }: MenuProps): JSX.Element {
  const [id, panel] = [useId(), useRef<HTMLDivElement>(null)];
  /** Towards the middle of the window, where there is most room. */
  function place(button: HTMLElement): void {
    const { left, right, top, bottom } = button.getBoundingClientRect();
    const [isRight, isLow] = [left > innerWidth / 2, bottom > innerHeight - 260];
    const edges = [
      !isLow && bottom + 6,
      isRight && innerWidth - right,
      isLow && innerHeight - top + 6,
      !isRight && left,
    ];
    panel.current?.style.setProperty("inset", edges.map((edge) => (edge === false ? "auto" : `${edge}px`)).join(" "));
  }
  return (
    <>
      <button type="button" class={look} popovertarget={id} onClick={(event) => place(event.currentTarget)}>
        {label}
        <Icon name="down" />
      </button>
      <div id={id} ref={panel} class="menu" popover="auto">
        {children}
      </div>
    </>
  );
}

interface TagProps {
  /** What its button does. */
  undo: string;
  onUndo(): void;
  children: ComponentChildren;
}

/** Something that narrows the view, and can be taken away. */
export function Tag({ undo, onUndo, children }: TagProps): JSX.Element {
  return (
    <span class="tag">
      <span class="clipped">{children}</span>
      <button type="button" aria-label={undo} title={undo} onClick={onUndo}>
        <Icon name="close" />
      </button>
    </span>
  );
}

export function Swatch({ name }: { name: string }): JSX.Element {
  return <i class="swatch" style={{ background: `var(--layer-${name})` }} />;
}

export function CsvLink({ address }: { address: string }): JSX.Element {
  return (
    <a class="button quiet" href={address} download title="Download every row">
      <Icon name="download" />
      CSV
    </a>
  );
}

/** The arrow that opens and closes a row. `isOpen` is `null` for a row without children. */
export function Twisty({ isOpen, onToggle }: { isOpen: boolean | null; onToggle(): void }): JSX.Element {
  if (isOpen === null) return <span class="twisty" />;
  function toggle(event: Event): void {
    event.stopPropagation();
    onToggle();
  }
  const label = isOpen ? "Close" : "Open";
  return (
    <button type="button" class="twisty" tabIndex={-1} aria-label={label} aria-expanded={isOpen} onClick={toggle}>
      <Icon name="chevron" />
    </button>
  );
}

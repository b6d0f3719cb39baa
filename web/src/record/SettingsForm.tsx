import type { ComponentChildren, JSX } from "preact";
import type { RecordDefaults, RecordSettings } from "../api/types";
import { sentence } from "../format";
import { Segmented, Switch } from "../widgets/controls";
import { ProcessPicker } from "./ProcessPicker";

const WHY_NO_HEAP = "The heap of the whole system cannot be recorded: heft's library must be loaded into each process.";
const PRECISIONS = [
  { value: false, label: "Exact" },
  { value: true, label: "Sampled" },
];

interface Props {
  settings: RecordSettings;
  defaults: RecordDefaults;
  change(settings: Partial<RecordSettings>): void;
}

interface TextProps extends Props {
  name: "command" | "samplePeriod" | "maxDepth" | "output" | "duration";
  label: string;
  placeholder?: string;
  children?: ComponentChildren;
}

function Text({ name, label, placeholder, settings, change, children }: TextProps): JSX.Element {
  return (
    <div class="field">
      <label for={name}>{label}</label>
      <input
        id={name}
        type="text"
        spellcheck={false}
        autocomplete="off"
        placeholder={placeholder}
        value={settings[name]}
        onInput={({ currentTarget }) => change({ [name]: currentTarget.value })}
      />
      {children && <small>{children}</small>}
    </div>
  );
}

function Target(props: Props): JSX.Element {
  const { settings, defaults, change } = props;
  const targets = [
    { value: "system", label: "Whole system", whyNot: defaults.whyNotSystem },
    { value: "process", label: "Running process" },
    { value: "command", label: "Launch a command" },
  ] as const;
  return (
    <section class="card">
      <h2>Process</h2>
      <Segmented
        label="Process"
        options={[...targets]}
        value={settings.target}
        onChange={(target) => change({ target })}
      />
      {settings.target === "system" && <p>Page faults and RSS of every process on this machine.</p>}
      {settings.target === "process" && <ProcessPicker pid={settings.pid} onPick={(pid) => change({ pid })} />}
      {settings.target === "command" && (
        <Text {...props} name="command" label="Command" placeholder="./server --port 8080">
          It starts in {defaults.folder}. Quotes work, but no shell runs.
        </Text>
      )}
      {defaults.whyNotSystem && (
        <p class="notice">
          <b>The whole system cannot be recorded.</b> {sentence(defaults.whyNotSystem)}
        </p>
      )}
    </section>
  );
}

function Sources(props: Props): JSX.Element {
  const { settings, change } = props;
  const whyNoHeap = settings.target === "system" ? WHY_NO_HEAP : undefined;
  return (
    <section class="card">
      <h2>What to record</h2>
      <div class="event-source">
        <Switch label="Page Fault Record" isOn={settings.faults} onChange={(faults) => change({ faults })} />
        <p>Every fault, with its kind, duration, address and stack.</p>
      </div>
      <div class="event-source">
        <Switch
          label="Heap"
          isOn={settings.heap}
          isDisabled={Boolean(whyNoHeap)}
          onChange={(heap) => change({ heap })}
        />
        {settings.heap && (
          <Segmented
            label="Precision"
            options={PRECISIONS}
            value={settings.samplePeriod !== undefined}
            onChange={(isSampled) => change({ samplePeriod: isSampled ? "512K" : undefined })}
          />
        )}
        <p>{whyNoHeap ?? "Who allocated what, and when. Sampling costs almost nothing, and gives estimates."}</p>
      </div>
      <div class="pair">
        <Text {...props} name="maxDepth" label="Max Unwind Level">
          The innermost frames of a stack that are kept.
        </Text>
        {settings.heap && settings.samplePeriod !== undefined && (
          <Text {...props} name="samplePeriod" label="Sample every">
            Bytes between samples, on average.
          </Text>
        )}
      </div>
    </section>
  );
}

function Output(props: Props): JSX.Element {
  const { settings, change } = props;
  return (
    <section class="card">
      <h2>Output</h2>
      <div class="pair">
        <Text {...props} name="output" label="Output file" />
        <Text {...props} name="duration" label="Duration" placeholder="Until it ends, or 30s, 1m30s" />
      </div>
      <div class="field">
        <label for="buffer">Buffer size</label>
        <div class="slider">
          <input
            id="buffer"
            type="range"
            min={4}
            max={512}
            step={4}
            value={settings.bufferMegabytes}
            onInput={({ currentTarget }) => change({ bufferMegabytes: currentTarget.valueAsNumber })}
          />
          <b>{settings.bufferMegabytes} MB</b>
        </div>
      </div>
    </section>
  );
}

export function SettingsForm({ isLocked, ...props }: Props & { isLocked: boolean }): JSX.Element {
  return (
    <fieldset class="cards" disabled={isLocked}>
      <Target {...props} />
      <Sources {...props} />
      <Output {...props} />
    </fieldset>
  );
}

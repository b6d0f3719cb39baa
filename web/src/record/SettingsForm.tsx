import type { ComponentChildren, JSX } from "preact";
import type { MoreSettings, RecordDefaults, RecordSettings } from "../api/types";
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

interface FieldProps {
  name: string;
  label: string;
  placeholder?: string;
  value: string | undefined;
  onInput(text: string): void;
  children?: ComponentChildren;
}

type TextProps<Name> = Props & Omit<FieldProps, "value" | "onInput"> & { name: Name };

function Text(props: TextProps<"command" | "samplePeriod" | "maxDepth" | "output" | "duration">): JSX.Element {
  const { name, settings, change } = props;
  return <Field {...props} value={settings[name]} onInput={(text) => change({ [name]: text })} />;
}

function Field({ name, label, placeholder, value, onInput, children }: FieldProps): JSX.Element {
  return (
    <div class="field">
      <label for={name}>{label}</label>
      <input
        id={name}
        type="text"
        spellcheck={false}
        autocomplete="off"
        placeholder={placeholder}
        value={value}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
      />
      {children && <small>{children}</small>}
    </div>
  );
}

const USUAL: MoreSettings = {
  children: false,
  noPatch: false,
  noPython: false,
  pythonObjects: false,
  hooks: "",
  scan: false,
  scanAt: "",
};

function moreOf({ settings, change }: Props): [MoreSettings, (changes: Partial<MoreSettings>) => void] {
  const more = settings.more ?? USUAL;
  return [more, (changes) => change({ more: { ...more, ...changes } })];
}

interface OptionProps extends Props {
  name: { [Name in keyof MoreSettings]: MoreSettings[Name] extends boolean ? Name : never }[keyof MoreSettings];
  label: string;
  children: ComponentChildren;
}

/** The switch of an option whose name starts with `no` is on unless that is given. */
function Option({ name, label, children, ...props }: OptionProps): JSX.Element {
  const [[more, changeMore], isNegative] = [moreOf(props), name.startsWith("no")];
  return (
    <div class="event-source">
      <Switch
        label={label}
        isOn={more[name] !== isNegative}
        onChange={(isOn) => changeMore({ [name]: isOn !== isNegative })}
      />
      <p>{children}</p>
    </div>
  );
}

function MoreText({ name, ...props }: TextProps<"hooks" | "scanAt">): JSX.Element {
  const [more, changeMore] = moreOf(props);
  return <Field {...props} name={name} value={more[name]} onInput={(text) => changeMore({ [name]: text })} />;
}

/** What only the heap of a launched command has. */
function HeapOptions(props: Props): JSX.Element {
  const [[more], isExact] = [moreOf(props), props.settings.samplePeriod === undefined];
  return (
    <section class="card">
      <h2>Python and allocators</h2>
      <Option {...props} name="noPython" label="Python's frames">
        Puts the functions and lines of a Python program into its stacks.
      </Option>
      {!more.noPython && (
        <Option {...props} name="pythonObjects" label="Python's small objects">
          Also records the objects that Python serves from its own arenas, which is slower.
        </Option>
      )}
      <Option {...props} name="noPatch" label="Patch linked-in allocators">
        Sees the blocks of a jemalloc or a mimalloc that is built into the program.
      </Option>
      {!more.noPatch && isExact && (
        <MoreText
          {...props}
          name="hooks"
          label="Pool functions"
          placeholder="pool_get(arena, size) pool_put(arena, block)"
        >
          Records the pieces of the program's own pool. Each argument is size, count, block, arena or _.
        </MoreText>
      )}
    </section>
  );
}

function Scans(props: Props): JSX.Element {
  return (
    <section class="card">
      <h2>Leaks and holders</h2>
      <Option {...props} name="scan" label="Scan at the end">
        Reads each process's memory as it exits, or as the recording ends.
      </Option>
      <MoreText {...props} name="scanAt" label="Also scan at" placeholder="10s, 1m">
        A process stands still while it is scanned.
      </MoreText>
    </section>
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
      {settings.target === "process" && (
        <Option {...props} name="children" label="Also its running children">
          Such as a server's workers. Those that it starts later are always followed.
        </Option>
      )}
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
      {props.settings.heap && props.settings.samplePeriod === undefined && <Scans {...props} />}
      <Output {...props} />
      {props.settings.target === "command" && props.settings.heap && <HeapOptions {...props} />}
    </fieldset>
  );
}

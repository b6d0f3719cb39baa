import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { messageOf, Refusal } from "../api/client";
import type { RecordDefaults, RecordSettings } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { sentence } from "../format";
import { OpenInvitation } from "../shell/FileOpening";
import { Dialog } from "../widgets/Dialog";
import { Icon } from "../widgets/Icon";
import { Status } from "../widgets/Status";
import { job, startJob } from "./job";
import { Progress } from "./Progress";
import { SettingsForm } from "./SettingsForm";

/** The status with which the server asks before it overwrites a file. */
const FILE_EXISTS = 412;

/** What the user has changed. It is not in the URL, so that no link can prepare a command. */
const changes = signal<Partial<RecordSettings>>({});

/** After a reload, the form goes on from the job that the server has. */
function settingsFrom(defaults: RecordDefaults): RecordSettings {
  if (job.value?.isRecording) return job.value.settings;
  const chosen = { ...job.value?.settings, overwrite: false, ...changes.value };
  const target = chosen.target ?? (defaults.whyNotSystem ? "command" : "system");
  const usual = { command: "", faults: true, maxDepth: "8192", output: defaults.output, bufferMegabytes: 64 };
  const heap = target !== "system" && (chosen.heap ?? true);
  return { ...usual, duration: target === "command" ? "" : "30s", ...chosen, target, heap };
}

function change(more: Partial<RecordSettings>): void {
  changes.value = { ...changes.value, ...more };
}

/** A browser would break a line after the dashes of an option. */
function unbroken(line: string): JSX.Element[] {
  return line.split(/(?<= )(?=-)/).map((option, place) => <span key={place}>{option}</span>);
}

function CopyButton({ text }: { text: string | undefined }): JSX.Element {
  const [copied, setCopied] = useState<string | undefined>(undefined);
  const isCopied = text !== undefined && copied === text;
  const copy = (): Promise<void> => navigator.clipboard.writeText(text ?? "").then(() => setCopied(text));
  return (
    <button type="button" class="button quiet" disabled={text === undefined} onClick={copy}>
      <Icon name={isCopied ? "check" : "copy"} />
      {isCopied ? "Copied" : "Copy"}
    </button>
  );
}

function Form({ defaults }: { defaults: RecordDefaults }): JSX.Element {
  const settings = settingsFrom(defaults);
  const preview = useAnswer("record-preview", settings);
  const [refusal, setRefusal] = useState<unknown>(undefined);
  const [line, isRecording] = [preview.value?.line, job.value?.isRecording ?? false];
  const isStarting = useRef(false);
  const mustAsk = refusal instanceof Refusal && refusal.status === FILE_EXISTS;
  function start(overwrite: boolean): void {
    // The second half of a double click comes before the button is disabled.
    if (isStarting.current || job.value?.isRecording) return;
    isStarting.current = true;
    setRefusal(undefined);
    void startJob({ ...settings, overwrite })
      .catch(setRefusal)
      .finally(() => {
        isStarting.current = false;
      });
  }
  return (
    <div class="record">
      <h1>New recording</h1>
      <SettingsForm settings={settings} defaults={defaults} change={change} isLocked={isRecording} />
      <div class="cards">
        <section class="card" aria-label="Trace command" aria-busy={preview.isBusy}>
          <h2>
            Trace command
            <CopyButton text={line} />
          </h2>
          <pre class={line ? "line" : "line incomplete"}>
            {line ? unbroken(line) : sentence(preview.value?.problem ?? preview.error ?? "…")}
          </pre>
          {refusal !== undefined && !mustAsk && (
            <p class="notice failed" role="alert">
              {sentence(messageOf(refusal))}
            </p>
          )}
          <button
            type="button"
            class="button large primary"
            disabled={!line || isRecording}
            onClick={() => start(false)}
          >
            <i class="record-dot" />
            Record
          </button>
        </section>
        {job.value && <Progress job={job.value} />}
        <OpenInvitation />
      </div>
      {mustAsk && (
        <Dialog title="Overwrite the file?" onClose={() => setRefusal(undefined)}>
          <p>{sentence(refusal.message)} Recording will replace what is in it.</p>
          <footer>
            <button type="button" class="button large" onClick={() => setRefusal(undefined)}>
              Cancel
            </button>
            <button type="button" class="button large primary" onClick={() => start(true)}>
              Overwrite
            </button>
          </footer>
        </Dialog>
      )}
    </div>
  );
}

export function RecordPage(): JSX.Element {
  const defaults = useAnswer("record-defaults", {});
  return (
    <div class="scrolling record-page">
      {defaults.value && <Form defaults={defaults.value} />}
      <Status answer={defaults} />
    </div>
  );
}

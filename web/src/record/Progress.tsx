import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Job } from "../api/types";
import { bytes, sentence } from "../format";
import { showRecording } from "../state/recordings";
import { lostContact, stopJob } from "./job";
import { ScanButton } from "./ScanButton";

/** Each press is firmer than the last. */
const STOPS = ["Stop", "Terminate", "Kill", "Kill heft too"];

function clock(nanoseconds: number): string {
  const tenths = Math.floor(nanoseconds / 1e8);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** How a recording is going, or how it went. heft's own words on a failure are in its output. */
export function Progress({ job }: { job: Job }): JSX.Element {
  const { isRecording, isStopping, failure, recording } = job;
  const log = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => void log.current?.scrollTo(0, log.current.scrollHeight), [job.output]);
  const title = isRecording ? (isStopping ? "Stopping" : "Recording") : failure ? "The recording failed" : "Recorded";
  return (
    <section class={failure ? "card failed" : "card"} aria-label="Progress">
      <h2>
        {isRecording && <i class="on-air" />}
        {title}
      </h2>
      {failure ? (
        <p role="alert">{sentence(failure)}</p>
      ) : (
        <div class="progress">
          <b role="timer">{clock(job.elapsed)}</b>
          <span class="muted">{bytes(job.bytes)} written</span>
          <span class="spacer" />
          {isRecording && job.settings.heap && job.settings.samplePeriod === undefined && (
            <ScanButton look="button large" />
          )}
          {isRecording ? (
            <button type="button" class="button large" onClick={stopJob}>
              {STOPS[job.stopRequests] ?? STOPS.at(-1)}
            </button>
          ) : (
            <button type="button" class="button large" onClick={() => showRecording(recording ?? undefined)}>
              Show
            </button>
          )}
        </div>
      )}
      {lostContact.value && <p class="notice">{sentence(lostContact.value)} Asking again…</p>}
      {isRecording && job.duration !== null && <progress max={job.duration} value={job.elapsed} />}
      {job.output && (
        <pre ref={log} class="log">
          {job.output}
        </pre>
      )}
    </section>
  );
}

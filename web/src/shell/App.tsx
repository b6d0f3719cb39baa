import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { messageOf } from "../api/client";
import { followJob, job } from "../record/job";
import { RecordPage } from "../record/RecordPage";
import { followFiles } from "../state/following";
import {
  closeRecording,
  currentRecording,
  overview,
  recordings,
  refreshOverview,
  showRecording,
} from "../state/recordings";
import { isDark, switchTheme } from "../state/theme";
import { amend, go, view } from "../state/view";
import { Select } from "../widgets/controls";
import { Icon } from "../widgets/Icon";
import { Loading, Problem } from "../widgets/Status";
import { useKeys } from "../widgets/useKeys";
import { ComparePage, comparedRecordings } from "./ComparePage";
import { FileOpening, OpenInvitation, pickFiles } from "./FileOpening";
import { QualityBadges } from "./QualityBadges";
import { Shortcuts } from "./Shortcuts";
import { TracePage } from "./TracePage";

const PAGES = { record: "Record", trace: "Trace", compare: "Compare" };

function Page({ name }: { name: string }): JSX.Element {
  const recording = currentRecording.value;
  if (name === "record") return <RecordPage />;
  if (recordings.value.length > 0 && name === "compare") return <ComparePage />;
  if (recording) {
    // The timeline calls hooks for each family of lanes, so the key remounts it when a growing file gains a family.
    return <TracePage key={`${recording.id} ${recording.metrics} ${recording.hasRss}`} recording={recording} />;
  }
  return (
    <div class="status">
      <strong>{view.recording.value === undefined ? "Nothing is open yet" : "That recording is no longer open"}</strong>
      <OpenInvitation />
    </div>
  );
}

function Header({ page, onHelp }: { page: string; onHelp(): void }): JSX.Element {
  const recording = currentRecording.value;
  const described = { trace: recording ? [recording] : [], compare: comparedRecordings() }[page] ?? [];
  const options = recordings.value.map(({ id, name }) => ({ value: id, label: name }));
  return (
    <header class="header">
      <span class="brand">
        <img src="icon.svg" alt="" />
        heft
      </span>
      <nav>
        {Object.entries(PAGES).map(([name, label]) => (
          <button key={name} type="button" aria-current={name === page && "page"} onClick={() => go({ page: name })}>
            {name === "record" && job.value?.isRecording && <i class="on-air" />}
            {label}
          </button>
        ))}
      </nav>
      {page === "trace" && options.length > 0 && (
        <Select label="Recording" options={options} value={recording?.id} onChange={showRecording} />
      )}
      {page === "trace" && recording && (
        <button
          type="button"
          class="button quiet square"
          aria-label="Close this recording"
          title="Close this recording"
          onClick={() => closeRecording(recording.id)}
        >
          <Icon name="close" />
        </button>
      )}
      <span class="spacer" />
      {described.map((one) => (
        <QualityBadges key={one.id} recording={one} showsName={described.length > 1} />
      ))}
      <button type="button" class="button quiet" onClick={pickFiles}>
        <Icon name="folder" />
        Open files
      </button>
      <button
        type="button"
        class="button quiet square"
        aria-label="Switch theme"
        title="Switch theme"
        onClick={switchTheme}
      >
        <Icon name={isDark.value ? "sun" : "moon"} />
      </button>
      <button type="button" class="button quiet square" aria-label="Shortcuts" title="Shortcuts" onClick={onHelp}>
        <Icon name="help" />
      </button>
    </header>
  );
}

export function App(): JSX.Element {
  const [error, setError] = useState<string | undefined>(undefined);
  const [showsHelp, setShowsHelp] = useState(false);
  const page = Object.hasOwn(PAGES, view.page.value)
    ? view.page.value
    : recordings.value.length > 0
      ? "trace"
      : "record";
  const shown = page === "trace" ? currentRecording.value : undefined;
  const name = shown?.name;
  useKeys({ "?": () => setShowsHelp(true), t: switchTheme, o: pickFiles });
  useLayoutEffect(() => {
    followFiles();
    refreshOverview().then(followJob, (cause) => setError(messageOf(cause)));
  }, []);
  useLayoutEffect(() => {
    document.title = name ? `${name} – heft` : "heft";
    // The defaults change when a recording is added or replaced, so they are written into the URL for Back to find.
    if (overview.value) amend({ page, recording: view.recording.value ?? shown?.id });
  }, [name, page, overview.value]);
  return (
    <>
      <Header page={page} onHelp={() => setShowsHelp(true)} />
      <main class="panel">
        {overview.value ? <Page name={page} /> : error ? <Problem message={error} /> : <Loading />}
      </main>
      <FileOpening />
      {showsHelp && <Shortcuts onClose={() => setShowsHelp(false)} />}
    </>
  );
}

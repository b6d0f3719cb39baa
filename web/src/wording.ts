// The server's messages are the terminal's. Where one names an option, the page names its own way to do that.

const OWN_WAYS: [terminal: string | RegExp, page: string][] = [
  ["use --metric pss, or choose one with --pid", "choose “Resident, each page once”, or select one process's lane"],
  ["hoose one with --pid", "hoose one by dragging over its lane"],
  ["Choose another --pid or --at", "Select another process or time"],
  [/add --to (\d+)ms/, "select the first $1 ms on the timeline"],
  ["--at is outside the range that --from and --to give", "that moment is outside the selected time"],
  ["use `heft report --metric live`", "see what is live at the end"],
  [
    "`heft report --by toucher` names who uses it, and `heft check --max pss=` limits it",
    "the call tree of Resident, by toucher, names who uses it",
  ],
  ["use heft report --by toucher --at peak", "open the call tree of Resident, by toucher"],
  ["--metric resident --by toucher", "the call tree of Resident, by toucher,"],
  ["`heft report --metric mapped`", "the metric Mapped"],
  ["ask `heft explain rss`", "open the RSS tab"],
  ["cannot answer --by toucher", "cannot say who touched its pages"],
  ["cannot answer --born", "cannot say when its blocks were born"],
  ["`--base TIME`", "the moment Change"],
  ["--source-dir says", "`heft ui --source-dir DIR` says"],

  ["ecord without --sample", "ecord an exact heap"],
  ["ecord without --only heap", "ecord with page faults switched on"],
  ["without --only", "with both page faults and the heap"],
  ["unless --only is given", "if both page faults and the heap are switched on"],
  ["it was recorded with --only heap", "they were switched off"],
  ["it was recorded with --only faults", "it was switched off"],
  ["--all and --cgroup record only faults", "only faults are recorded of a whole system or a cgroup"],
  [/(raise|lower) --buffer/, "$1 the buffer size"],
  ["record with --children", "record with “Also its running children”"],
  ["leave out --no-patch", "switch on “Patch linked-in allocators”"],
  ["record with --python-objects", "record with “Python's small objects”"],
  ["with --by owner", "in the Owners tab"],
  [
    "record with --scan or --scan-at TIME, or run `heft scan FILE` while it records",
    "record with “Scan at the end”, or press “Scan now” while it records",
  ],
  ["record with --scan and without --sample", "record an exact heap with “Scan at the end”"],
  ["as with --scan-at 1m,2m", "as with “Also scan at”"],
  ["under `heft record --scan`", "from the record page, with “Scan at the end”"],
  ["--scan does that", "“Scan at the end” does that"],
  ["within --max-size", "within the file's size limit"],
  ["--max-size has left", "the file's size limit has left"],
];

export function inOwnWords(message: string): string {
  return OWN_WAYS.reduce((text, [terminal, page]) => text.replace(terminal, page), message);
}

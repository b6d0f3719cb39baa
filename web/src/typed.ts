// Counts and times as people type them, read as `heft` reads its options. crates/report/src/shared_cases.json tests
// both. Sizes go to the server as text.

export type Parsed = { value: number; problem?: undefined } | { value?: undefined; problem: string };

const LIMIT = 2 ** 62;
const GROUP_MARKS = /[,' \u00a0\u2009\u202f]/g;
const NUMBER = /^([\d._,' \u00a0\u2009\u202f]*)([eE][+-]?\d*)?\s*(.*)$/s;
const THOUSANDS = /^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;

const COMMA = "the comma is ambiguous: write a fraction as 1.5, and thousands as 1,500 or 1500";
const POINT = "the point is ambiguous: write thousands as 1,500 or 1500";

const TIME_UNITS: [nanoseconds: number, names: string[]][] = [
  [1, ["ns", "nsec"]],
  [1e3, ["us", "\u00b5s", "\u03bcs", "usec"]],
  [1e6, ["ms", "msec"]],
  [1e9, ["s", "sec", "secs", "second", "seconds"]],
  [60e9, ["m", "min", "mins", "minute", "minutes"]],
  [3600e9, ["h", "hr", "hrs", "hour", "hours"]],
  [86_400e9, ["d", "day", "days"]],
];

/** The number that `text` starts with, which is NaN if there is none, and the rest. */
function splitNumber(text: string): { number: number; rest: string; hasStrayComma: boolean } {
  const [, digits = "", exponent = "", rest = ""] = NUMBER.exec(text) ?? [];
  const mantissa = digits.trim().replaceAll("_", "");
  const marked = mantissa.replace(GROUP_MARKS, ",");
  const plain = THOUSANDS.test(marked) ? marked.replaceAll(",", "") : marked;
  const number = plain === "" ? Number.NaN : Number(plain + exponent);
  return { number, rest, hasStrayComma: plain.includes(",") && mantissa.includes(",") };
}

function rounded(value: number, expected: string): Parsed {
  return value < LIMIT ? { value: Math.round(value) } : { problem: `expected ${expected}` };
}

/** Reads `5000`, `1,000,000`, `1e6`, `20k` and the like. */
export function parseCount(text: string): Parsed {
  if (/^[1-9]\d{0,2}(\.\d{3})+$/.test(text.trim())) return { problem: POINT };
  const { number, rest, hasStrayComma } = splitNumber(text.trim());
  if (hasStrayComma) return { problem: COMMA };
  const [, prefix = "", binary] = /^([kmgt])(i?)$/.exec(rest.toLowerCase()) ?? [];
  const factor = prefix ? (binary ? 1024 : 1000) ** ("kmgt".indexOf(prefix) + 1) : rest === "" ? 1 : Number.NaN;
  return rounded(number * factor, "a count such as 5000, 1e6 or 20k");
}

/** Reads `200ms`, `1.5s`, `1m30s` and the like as nanoseconds. A bare number is seconds. */
export function parseTime(text: string): Parsed {
  let [sum, lastUnit, unread] = [0, Number.POSITIVE_INFINITY, text.trim()];
  do {
    const { number, rest, hasStrayComma } = splitNumber(unread);
    if (hasStrayComma) return { problem: COMMA };
    const name = /^\p{L}+/u.exec(rest)?.[0] ?? (rest === "" && unread === text.trim() ? "s" : "");
    lastUnit = TIME_UNITS.find(([unit, names]) => unit < lastUnit && names.includes(name))?.[0] ?? Number.NaN;
    [sum, unread] = [sum + number * lastUnit, rest.slice(name.length)];
  } while (unread !== "" && !Number.isNaN(sum));
  return rounded(sum, "a time such as 200ms, 1.5s or 1m30s");
}

import { DAY_MS } from './reading.ts';

const ISO_WITH_ZONE =
  /^\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?:Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)$/i;

const twoDigits = (text: string, at: number): number => 10 * text.charCodeAt(at) + text.charCodeAt(at + 1) - 11 * 48;
const isDigit = (text: string, at: number): boolean => text.charCodeAt(at) >= 48 && text.charCodeAt(at) <= 57;

let parsedDate = '1970-01-01';
let parsedMidnight = 0;

function midnightOf(text: string): number {
  if (text.startsWith(parsedDate)) return parsedMidnight;
  parsedDate = text.slice(0, 10);
  const midnight = new Date(`${parsedDate}T00:00Z`);
  // Date turns 30 February into 2 March.
  parsedMidnight = midnight.getUTCDate() === twoDigits(text, 8) ? midnight.getTime() : Number.NaN;
  return parsedMidnight;
}

/**
 * ISO 8601 with a zone, as Unix milliseconds; NaN for anything else. Digits past the millisecond are cut.
 * `Date.parse` is lenient with all but one spelling, and costs half as much as parsing the whole reading.
 */
export function parseIsoTime(text: string): number {
  if (!ISO_WITH_ZONE.test(text)) return Number.NaN;
  let time = midnightOf(text) + 60_000 * (60 * twoDigits(text, 11) + twoDigits(text, 14));
  let at = 16;
  if (text[at] === ':') {
    time += 1000 * twoDigits(text, 17);
    at = 19;
  }
  if (text[at] === '.') {
    for (let weight = 100; isDigit(text, ++at); weight = Math.floor(weight / 10)) time += weight * Number(text[at]);
  }
  if (at === text.length - 1) return time;
  const offsetMinutes = 60 * twoDigits(text, at + 1) + (text.length > at + 3 ? twoDigits(text, text.length - 2) : 0);
  return time + 60_000 * (text[at] === '-' ? offsetMinutes : -offsetMinutes);
}

/** In a URL, an offset's "+" that was not escaped arrives as a space. */
export function restorePlus(text: string): string {
  return text.replace(/(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$/, '$1+$2');
}

const padded = (count: number, digits: number): string[] =>
  Array.from({ length: count }, (_, number) => String(number).padStart(digits, '0'));
const TWO_DIGITS = padded(60, 2);
const THREE_DIGITS = padded(1000, 3);

let lastDay = Number.NaN;
let lastDate = '';

/** The same text as `toISOString`, which would take a third of the time spent on answering a window. */
export function formatIsoTime(time: number): string {
  const day = Math.floor(time / DAY_MS);
  if (day !== lastDay) {
    lastDate = new Date(time).toISOString().slice(0, -13);
    lastDay = day;
  }
  const ms = time - day * DAY_MS;
  const seconds = Math.floor(ms / 1000);
  const clock = `${TWO_DIGITS[Math.floor(seconds / 3600)]}:${TWO_DIGITS[Math.floor(seconds / 60) % 60]}`;
  return `${lastDate}${clock}:${TWO_DIGITS[seconds % 60]}.${THREE_DIGITS[ms % 1000]}Z`;
}

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS, w: 7 * DAY_MS };

/** `90s`, `5m`, `1.5h` or `7d` as milliseconds; NaN for anything else. */
export function parseDuration(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,9}(?:\.\d+)?)(ms|s|m|h|d|w)$/.exec(text) ?? [];
  return Math.round(Number(amount) * (UNIT_MS[unit] ?? Number.NaN));
}

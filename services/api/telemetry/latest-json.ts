import type { Latest } from '../../readings/latest.ts';
import { formatIsoTime } from '../../readings/timestamp.ts';

let lastNames: readonly string[] = [];
let openings: string[] = [];

/** The members `lastHeardAt` and `signals`, without braces. A fleet's reply holds thousands of these. */
export function latestMembers({ lastHeardAt, readings }: Latest): string {
  let signals = '';
  for (const { time, names, values } of readings) {
    const end = `,"timestamp":"${formatIsoTime(time)}"}`;
    if (names !== lastNames) openings = names.map((name) => `${JSON.stringify(name)}:{"value":`);
    lastNames = names;
    values.forEach((value, index) => {
      signals += `${signals && ','}${openings[index]}${typeof value === 'string' ? JSON.stringify(value) : value}${end}`;
    });
  }
  return `"lastHeardAt":${lastHeardAt === undefined ? 'null' : `"${formatIsoTime(lastHeardAt)}"`},"signals":{${signals}}`;
}

import { byReceipt, type Reading, type SignalValue, signalOf } from './reading.ts';

export interface Winner {
  readonly reading: Reading;
  readonly value: SignalValue;
}

/** For each signal, the reading that ranks highest among those that have it. The order of `readings` has no effect. */
export function pickWinners(
  readings: Iterable<Reading>,
  rank: (a: Reading, b: Reading) => number,
): Map<string, Winner> {
  const winners = new Map<string, Winner>();
  let contender: Reading | undefined;
  for (const reading of readings) {
    // Ranking below another that has all the same signals, it can win none of them.
    if (contender?.names === reading.names && rank(reading, contender) < 0) continue;
    contender = reading;
    let rival: Reading | undefined;
    let lead = 0;
    reading.names.forEach((name, index) => {
      const holder = winners.get(name)?.reading;
      if (holder && holder !== rival) {
        rival = holder;
        lead = rank(reading, holder);
      }
      if (
        !holder ||
        lead > 0 ||
        (lead === 0 && !isRepeat(reading, holder) && tieBreaker(reading, name) > tieBreaker(holder, name))
      ) {
        winners.set(name, { reading, value: reading.values[index] as SignalValue });
      }
    });
  }
  return winners;
}

/** Nearly every tie is one reading seen twice, in the log and in a table. */
function isRepeat(a: Reading, b: Reading): boolean {
  return (
    a.names === b.names &&
    a.retentionDays === b.retentionDays &&
    a.values.every((value, index) => Object.is(value, b.values[index]))
  );
}

/** Two ingest nodes can stamp the same receipt. Any fixed rule will do, if it keeps a position whole. */
function tieBreaker(reading: Reading, name: string): string {
  const names = name === 'lat' || name === 'lon' ? ['lat', 'lon'] : [name];
  const values = names.map((each) => signalOf(reading, each));
  return JSON.stringify([values.map((value) => (Object.is(value, -0) ? null : value)), reading.retentionDays]);
}

/** Makes one reading of each instant. Signals add up, and where one has two values the later receipt wins. */
export function mergeInstants(sortedByTime: readonly Reading[]): Reading[] {
  const merged: Reading[] = [];
  for (let start = 0, end = 1; start < sortedByTime.length; start = end++) {
    const first = sortedByTime[start] as Reading;
    while (sortedByTime[end]?.time === first.time) end++;
    merged.push(end - start === 1 ? first : mergeInstant(sortedByTime.slice(start, end)));
  }
  return merged;
}

function mergeInstant(readings: Reading[]): Reading {
  readings.sort((a, b) => byReceipt(b, a));
  const winners = pickWinners(readings, byReceipt);
  const values = Array.from(winners.values(), ({ value }) => value);
  return { ...(readings[0] as Reading), names: [...winners.keys()], values };
}

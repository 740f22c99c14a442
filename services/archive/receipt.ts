import { KNOWN_SIGNALS } from '../readings/known-signals.ts';
import { perShape, type Reading, type SignalValue } from '../readings/reading.ts';
import type { Cell } from './column-chunk.ts';
import { RECEIPT_COLUMNS } from './layout.ts';

/** A row of an archive file, in the order of `RECEIPT_COLUMNS`. */
export type Receipt = [
  vehicleId: string,
  time: number,
  receivedAt: number,
  receiptOrder: number,
  other: string | null,
  ...known: Cell[],
];

const OTHER = 4;
const BLANK = RECEIPT_COLUMNS.map((): Cell => null);
const COLUMN_OF = new Map(RECEIPT_COLUMNS.map(({ name }, index) => [name, index]));

/** SQL engines refuse JSON that holds half of a surrogate pair. */
const jsonOf = (value: SignalValue): string =>
  typeof value === 'string' ? JSON.stringify(value.toWellFormed()) : String(value);

/** For each name, its column, or its key in `other`. */
const placesOf = perShape((name) => (KNOWN_SIGNALS.has(name) ? (COLUMN_OF.get(name) as number) : `${jsonOf(name)}:`));

export function toReceipt(vehicleId: string, { time, receivedAt, receiptOrder, names, values }: Reading): Receipt {
  const places = placesOf(names);
  const row = BLANK.slice() as Receipt;
  row[0] = vehicleId;
  row[1] = time;
  row[2] = receivedAt;
  row[3] = receiptOrder;
  let other = '';
  for (let index = 0; index < places.length; index++) {
    const place = places[index] as number | string;
    const value = values[index] as SignalValue;
    if (typeof place === 'number') row[place] = value;
    else other += (other ? ',' : '{') + place + jsonOf(value);
  }
  if (other) row[OTHER] = `${other}}`;
  return row;
}

/** By vehicle, then time, then receipt. */
export function byInstant(a: Receipt, b: Receipt): number {
  if (a[0] !== b[0]) return a[0] < b[0] ? -1 : 1;
  return a[1] - b[1] || a[2] - b[2] || a[3] - b[3];
}

/** Whether two receipts say the same about the same instant. */
export function saysTheSame(a: Receipt, b: Receipt): boolean {
  return a[1] === b[1] && a[0] === b[0] && a.every((cell, index) => index < OTHER || Object.is(cell, b[index]));
}

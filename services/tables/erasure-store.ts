import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Erasure } from '../readings/visibility.ts';
import { itemsOf, type Page, type PageRequest, type Table } from './table.ts';
import type { VehicleRef } from './vehicle-key.ts';

/** The steps of the job that removes the data, in order. Reads hide it from the start. */
export const ERASURE_STAGES = ['waiting-for-log', 'table', 'state', 'waiting-for-archive', 'archive', 'done'] as const;

export interface ErasureProgress {
  readonly stage: (typeof ERASURE_STAGES)[number];
  readonly readingsRemoved: number;
  /** Where the current stage goes on after a crash. */
  readonly resumeFrom?: string | undefined;
  /** A record that reaches a stream from this time on cannot bring the data back. Set by the job. */
  readonly honouredFrom?: number | undefined;
}

/** Rows are kept for good: they are what stops a replay or a restore from bringing the data back. */
export interface ErasureItem extends VehicleRef, Erasure, ErasureProgress {
  /** Starts with the time of the request. */
  readonly erasureId: string;
  /** The vehicle itself is gone, so its history goes too. */
  readonly purge: boolean;
}

export type ErasuresByVehicle = ReadonlyMap<string, readonly ErasureItem[]>;

export interface ErasureStore {
  /** Returns once every process honours it. */
  add(vehicle: VehicleRef, what: Pick<ErasureItem, 'from' | 'to' | 'purge'>): Promise<ErasureItem>;
  /** What reads must hide. Cached, so its progress may be old. */
  inForce(tenantId: string): Promise<ErasuresByVehicle>;
  /** With current progress, oldest first. */
  list(tenantId: string): Promise<ErasureItem[]>;
  /** Of every tenant, with current progress. For jobs. */
  all(): Promise<ErasureItem[]>;
  newest(tenantId: string, page: PageRequest): Promise<Page<ErasureItem>>;
  saveProgress(erasure: ErasureItem, progress: Partial<ErasureProgress>): Promise<ErasureItem>;
}

/** A process trusts what it read for this long, and `add` waits as long before it returns. */
export const HONOURED_WITHIN_MS = 1000;
const WRITE_ALLOWANCE_MS = 500;
/** Covers a slow write and a wrong clock on the node that made a row. */
const OVERLAP_MS = 60_000;
/** A restore can add rows with old ids, which only a full read finds. */
const FULL_READ_MS = 5 * 60_000;

interface Lease {
  readonly readAt: number;
  readonly fullyReadAt: number;
  readonly erasures: Promise<ErasuresByVehicle>;
}

export function erasureStore(table: Table<ErasureItem>): ErasureStore {
  const leases = new LRUCache<string, Lease>({ max: 10_000 });

  const since = (tenantId: string, time: number): Promise<ErasureItem[]> =>
    table.queryAll({
      KeyConditionExpression: 'tenantId = :tenantId AND erasureId >= :since',
      ExpressionAttributeValues: { ':tenantId': tenantId, ':since': new Date(time).toISOString() },
      ConsistentRead: true,
    });

  async function readOnFrom(tenantId: string, previous: Lease | undefined): Promise<ErasuresByVehicle> {
    const [known = new Map<string, readonly ErasureItem[]>(), rows] = await Promise.all([
      previous?.erasures,
      since(tenantId, previous ? previous.readAt - OVERLAP_MS : 0),
    ]);
    const added = rows.filter((row) => !known.get(row.vehicleId)?.some(({ erasureId }) => erasureId === row.erasureId));
    if (added.length === 0) return known;
    const erasures = new Map(known);
    for (const row of added) erasures.set(row.vehicleId, [...(erasures.get(row.vehicleId) ?? []), row]);
    return erasures;
  }

  return {
    async add({ tenantId, vehicleId }, { from, to, purge }) {
      const now = Date.now();
      const erasureId = `${new Date(now).toISOString()}-${randomBytes(4).toString('hex')}`;
      const progress: ErasureProgress = { stage: 'waiting-for-log', readingsRemoved: 0 };
      // Other ingest nodes go on taking a purged vehicle's posts until they have seen this row.
      const receivedBefore = purge ? now + HONOURED_WITHIN_MS + WRITE_ALLOWANCE_MS : now + 1;
      const item = { tenantId, erasureId, vehicleId, from, to, purge, receivedBefore, ...progress };
      await table.put(item);
      await sleep(Math.max(HONOURED_WITHIN_MS, receivedBefore - Date.now()) + 10);
      return item;
    },

    inForce(tenantId) {
      const now = Date.now();
      const held = leases.get(tenantId);
      if (held && now >= held.readAt && now - held.readAt < HONOURED_WITHIN_MS) return held.erasures;
      const previous = held && now - held.fullyReadAt < FULL_READ_MS ? held : undefined;
      const lease = {
        readAt: now,
        fullyReadAt: previous?.fullyReadAt ?? now,
        erasures: readOnFrom(tenantId, previous),
      };
      leases.set(tenantId, lease);
      lease.erasures.catch(() => leases.delete(tenantId));
      return lease.erasures;
    },

    list: (tenantId) => since(tenantId, 0),

    all: () => itemsOf(table.scanPages()),

    newest: (tenantId, page) => table.query({ ...table.partition(tenantId, page), ScanIndexForward: false }),

    async saveProgress(erasure, progress) {
      const item = { ...erasure, ...progress };
      await table.put(item);
      return item;
    },
  };
}

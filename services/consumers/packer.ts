import pMap from 'p-map';
import { type Chunk, toChunks } from '../readings/chunk.ts';
import { combineLatest, type Latest } from '../readings/latest.ts';
import type { Reading } from '../readings/reading.ts';
import { type Erasure, isErased, visibleLatest } from '../readings/visibility.ts';
import { contentOf, entriesOf, type LogEntry, rejectionsOf } from '../streams/log-record.ts';
import type { StreamRecord } from '../streams/stream.ts';
import type { Rejection } from '../tables/rejection-store.ts';
import { type ChunkItem, toChunkItem } from '../tables/telemetry-store.ts';
import { parseVehicleKey } from '../tables/vehicle-key.ts';
import type { StateChange } from '../tables/vehicle-state-store.ts';
import type { Batch, Consumer } from './consumer.ts';

type Delivered = readonly [LogEntry, StreamRecord];

/** One BatchGetItem of state. Decoding a group at a time also keeps most of the batch encoded, and small. */
const VEHICLES_PER_GROUP = 100;

/** Turns a batch of the log into chunks and state. The caller moves the checkpoint afterwards. */
export const packer: Consumer = {
  name: 'packer',
  async handle(batch) {
    const byVehicle = new Map<string, Delivered[]>();
    for (const record of batch.records) {
      for (const entry of batch.decoding(record, () => entriesOf(record.data)) ?? []) {
        const entries = byVehicle.get(entry.vehicleKey);
        if (entries) entries.push([entry, record]);
        else byVehicle.set(entry.vehicleKey, [[entry, record]]);
      }
    }
    const vehicles = [...byVehicle];
    const groups = Array.from({ length: Math.ceil(vehicles.length / VEHICLES_PER_GROUP) }, (_, index) =>
      vehicles.slice(index * VEHICLES_PER_GROUP, (index + 1) * VEHICLES_PER_GROUP),
    );
    await pMap(groups, (group) => pack(batch, group), { concurrency: 2 });
  },
};

async function pack(batch: Batch, vehicles: readonly [string, Delivered[]][]): Promise<void> {
  const { stores } = batch;
  const chunks: ChunkItem[] = [];
  const changes: StateChange[] = [];
  const rejected = new Map<string, Rejection[]>();

  for (const [vehicleKey, entries] of vehicles) {
    const vehicle = parseVehicleKey(vehicleKey);
    const erasures = (await stores.erasures.inForce(vehicle.tenantId)).get(vehicle.vehicleId) ?? [];
    const { packed, latest, rejections } = packVehicle(batch, entries, erasures);
    for (const chunk of packed) chunks.push(toChunkItem(vehicleKey, chunk));
    const apply = (stored: Latest): Latest => combineLatest([visibleLatest(stored, erasures, Date.now()), latest]);
    if (packed.length > 0) changes.push({ ...vehicle, apply });
    if (rejections.length > 0) rejected.set(vehicleKey, rejections);
  }

  await stores.telemetry.add(chunks);
  await stores.state.change(changes);
  await stores.rejections.add(rejected);
}

/** Apart from `pack`, whose closures would keep every decoded reading alive until the writes are done. */
function packVehicle(
  { decoding }: Batch,
  entries: readonly Delivered[],
  erasures: readonly Erasure[],
): { packed: Chunk[]; latest: Latest; rejections: Rejection[] } {
  const now = Date.now();
  const posts: Latest[] = [];
  const readings: Reading[] = [];
  const rejections: Rejection[] = [];
  for (const [entry, record] of entries) {
    decoding(record, () => {
      const post = visibleLatest(contentOf(entry), erasures, now);
      posts.push(post);
      for (const reading of post.readings) readings.push(reading);
      for (const rejection of rejectionsOf(entry)) {
        const { receivedAt } = rejection;
        if (!isErased({ time: receivedAt, receivedAt }, erasures)) rejections.push(rejection);
      }
    });
  }
  return { packed: toChunks(readings, { deflate: true }), latest: combineLatest(posts), rejections };
}

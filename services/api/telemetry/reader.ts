// Reads combine what is stored with what is still in the log. The log's part is always taken first:
// whatever leaves it afterwards is in the table by then.
import { combineLatest, type Latest, NOTHING_KNOWN } from '../../readings/latest.ts';
import { keepSignals, type Reading } from '../../readings/reading.ts';
import { ALL_TIME, type Erasure, isVisible, visibleLatest } from '../../readings/visibility.ts';
import { type ChunkPage, mergeWindow, type Window } from '../../readings/window.ts';
import { type VehicleRef, vehicleKeyOf } from '../../tables/vehicle-key.ts';
import type { QueryContext } from '../context.ts';
import { unknownVehicle } from '../vehicles/unknown-vehicle.ts';

export interface WindowOptions {
  /** Keeps only these signals, and only the readings that have one of them. */
  readonly signals?: ReadonlySet<string> | undefined;
  /** How many readings the caller will take, which spares reading chunks that it will not. */
  readonly wanted?: number;
  readonly receivedBefore?: number;
}

/** A minute at 1 Hz. */
const USUAL_CHUNK_READINGS = 60;
/** An ascending window is settled only an hour behind the last chunk read. */
const SPARE_CHUNKS = 64;

/** How many chunks to ask for next. Each one is billed, whether or not its readings are wanted. */
function chunksFor(wanted: number, seen: { chunks: number; readings: number }): number {
  const perChunk = seen.chunks > 0 ? seen.readings / seen.chunks : USUAL_CHUNK_READINGS;
  // Past what was wanted, a filter is dropping readings, and pages double.
  const expected = seen.readings < wanted ? (wanted - seen.readings) / perChunk : seen.chunks;
  return Math.ceil(expected) + Math.min(SPARE_CHUNKS, 25 + wanted);
}

/** Waits until this node can give a complete answer, and returns what that answer must hide. */
export async function prepareRead(
  { follower, stores }: QueryContext,
  { tenantId, vehicleId }: VehicleRef,
): Promise<readonly Erasure[]> {
  await follower.caughtUp();
  return (await stores.erasures.inForce(tenantId)).get(vehicleId) ?? [];
}

/** A retired vehicle still counts as one while it has telemetry. */
export async function requireVehicle(context: QueryContext, vehicle: VehicleRef): Promise<void> {
  if (await context.directory.vehicles.get(vehicleKeyOf(vehicle))) return;
  const { lastHeardAt, readings } = await readLatest(context, vehicle);
  if (lastHeardAt !== undefined || readings.length > 0) return;
  // An erasure can hide the whole state, until it is rebuilt, and still leave older readings.
  for await (const _ of readWindow(context, vehicle, { ...ALL_TIME, order: 'desc' }, { wanted: 1 })) return;
  throw unknownVehicle(vehicle.vehicleId);
}

export async function readLatest(context: QueryContext, vehicle: VehicleRef): Promise<Latest> {
  const erasures = await prepareRead(context, vehicle);
  const unpacked = context.follower.unpacked.latest(vehicleKeyOf(vehicle), erasures);
  return combineVisible(await context.stores.state.get(vehicle), unpacked, erasures);
}

export function combineVisible(stored: Latest | undefined, unpacked: Latest, erasures: readonly Erasure[]): Latest {
  const now = Date.now();
  const visible = visibleLatest(stored ?? NOTHING_KNOWN, erasures, now);
  return unpacked === NOTHING_KNOWN ? visible : combineLatest([visible, visibleLatest(unpacked, erasures, now)]);
}

/** A window's readings in batches, in bounded memory. */
export async function* readWindow(
  context: QueryContext,
  vehicle: VehicleRef,
  window: Window,
  options: WindowOptions = {},
): AsyncGenerator<Reading[]> {
  const { follower, stores } = context;
  const { signals, wanted, receivedBefore = Number.POSITIVE_INFINITY } = options;
  const vehicleKey = vehicleKeyOf(vehicle);
  const erasures = await prepareRead(context, vehicle);
  const unpacked = follower.unpacked.entries(vehicleKey).filter(({ kind }) => kind !== 'rejections');
  const now = Date.now();

  async function* unexpired(): AsyncGenerator<ChunkPage> {
    const consistent = follower.needsConsistentReads();
    const seen = { chunks: 0, readings: 0 };
    const pageSize = wanted === undefined ? undefined : () => chunksFor(wanted, seen);
    for await (const page of stores.telemetry.pages(vehicleKey, window, { consistent, pageSize })) {
      seen.chunks += page.chunks.length;
      for (const { count } of page.chunks) seen.readings += count;
      yield { ...page, chunks: page.chunks.filter(({ expiresAt }) => expiresAt > now) };
    }
  }

  const keep = (reading: Reading): boolean => reading.receivedAt < receivedBefore && isVisible(reading, erasures, now);
  for await (const batch of mergeWindow(window, unpacked, unexpired(), keep)) {
    yield signals
      ? batch
          .map((reading) => keepSignals(reading, (name) => signals.has(name)))
          .filter(({ names }) => names.length > 0)
      : batch;
  }
}

import { expect, test } from 'vitest';
import { archive } from '../../services/consumers/archive.ts';
import { catalog } from '../../services/consumers/catalog.ts';
import { handleRecords } from '../../services/consumers/consumer.ts';
import { packer } from '../../services/consumers/packer.ts';
import { maintain } from '../../services/operations/maintenance.ts';
import { decodeReadings } from '../../services/readings/codec.ts';
import { HOUR_MS } from '../../services/readings/reading.ts';
import { archived, recordsIn, sql, storedReceipts } from '../support/archive.ts';
import { collect, everySecond, iso } from '../support/http.ts';
import { useFleet } from '../support/use-fleet.ts';
import { BROKEN, THROTTLED } from '../support/wire.ts';

const fleet = useFleet({ packWindowMs: 100 });
const START = Date.UTC(2026, 0, 1, 12);

const runJob = (options) => maintain(fleet, { budgetMs: 60_000, ...options });
const erasureOf = async (id) =>
  (await collect(fleet.client.telemetry.erasures())).find(({ vehicleId }) => vehicleId === id);
const finish = (id) => expect.poll(() => runJob().then(() => erasureOf(id))).toMatchObject({ stage: 'done' });
const inArchive = (id) => storedReceipts(fleet.platform.objects, id);
const itemsOf = (table, id) =>
  fleet.stores
    .table(table)
    .queryAll({ KeyConditionExpression: 'vehicleKey = :key', ExpressionAttributeValues: { ':key': `default#${id}` } });
const inTable = async (id) => (await itemsOf('telemetry', id)).flatMap(({ data }) => decodeReadings(data)).length;
const inSql = async (id) =>
  (await sql(['--data-dir', fleet.dataDir], `FROM readings WHERE vehicleId = '${id}'`)).length;

test('a range leaves the table and the archive, latest falls back, and the range can be sent again', async () => {
  const [id, neighbour] = [await fleet.newVehicle(), await fleet.newVehicle()];
  const readings = everySecond(START, 30, (n) => ({ speedKph: n, ...(n >= 20 && { wrong: true }) }));
  for (const each of [id, neighbour]) await fleet.send(each, readings);
  await archived(fleet);
  await fleet.client.telemetry.erase(id, { from: START + 20_000, to: START + HOUR_MS });

  expect(await fleet.readAll(id)).toEqual(readings.slice(0, 20));
  expect([await inArchive(id), await inSql(id)]).toEqual([30, 20]);
  await finish(id);
  await archived(fleet);
  await runJob({ now: Date.now() + 2 * HOUR_MS });
  expect(await erasureOf(id)).toMatchObject({ readingsRemoved: 10 });
  expect([await inTable(id), await inArchive(id), await inTable(neighbour), await inArchive(neighbour)]).toEqual([
    20, 20, 30, 30,
  ]);
  expect((await fleet.client.telemetry.latest(id)).signals).toEqual({
    speedKph: { value: 19, timestamp: iso(START + 19_000) },
  });

  await fleet.send(id, readings.slice(25));
  await archived(fleet);
  await runJob({ now: Date.now() + 2 * HOUR_MS });
  expect([(await fleet.readAll(id)).length, await inSql(id)]).toEqual([25, 25]);
});

test('an erasure waits out a throttled table', async () => {
  const id = await fleet.newVehicle();
  await fleet.send(id, everySecond(START, 3));
  await archived(fleet);
  await fleet.client.telemetry.erase(id, { from: START, to: START + HOUR_MS });
  fleet.wire.inject({ resource: 'telemetry', operation: 'BatchWriteItem' }, THROTTLED, { times: 6 });
  while ((await erasureOf(id)).stage !== 'done') await runJob();
  expect(await inTable(id)).toBe(0);
});

test('what is sent again before the job has run is kept, without the erased signals of the same instant', async () => {
  const id = await fleet.newVehicle();
  await fleet.send(
    id,
    everySecond(START, 3, () => ({ wrong: 1 })),
  );
  await archived(fleet);
  await fleet.client.telemetry.erase(id, { from: START, to: START + HOUR_MS });
  await fleet.send(
    id,
    everySecond(START, 2, () => ({ right: 1 })),
  );
  await archived(fleet);
  const others = () => sql(['--data-dir', fleet.dataDir], `SELECT other FROM readings WHERE vehicleId = '${id}'`);
  expect(await others()).toEqual(Array(2).fill({ other: '{"right":1}' }));
  await finish(id);
  expect(await others()).toEqual(Array(2).fill({ other: '{"right":1}' }));
  expect([await inTable(id), await inArchive(id)]).toEqual([2, 2]);
});

test('a purge waits for each consumer, removes every trace, and no replay brings one back', async () => {
  const id = await fleet.newVehicle({ name: 'Private' });
  await fleet.send(id, [...everySecond(START, 5), { timestamp: 'never' }]);
  await archived(fleet);
  const traces = async () => ({
    table: await inTable(id),
    archive: await inArchive(id),
    rejections: (await itemsOf('rejections', id)).length,
    history: (await itemsOf('vehicle-history', id)).length,
    state: (await fleet.stores.state.get({ tenantId: 'default', vehicleId: id }))?.readings.length ?? 0,
  });
  expect(await traces()).toEqual({ table: 5, archive: 5, rejections: 1, history: 1, state: 1 });

  await fleet.runConsumers([]);
  await fleet.send(id, everySecond(START + 60_000, 5));
  await fleet.delete(`/v1/vehicles/${id}?purge=true`);
  const stageAfterRun = () => runJob().then(async () => (await erasureOf(id)).stage);
  expect(await stageAfterRun()).toBe('waiting-for-log');
  await fleet.runConsumers(['packer', 'archive']);
  await expect.poll(stageAfterRun).toBe('waiting-for-archive');
  await archived(fleet);
  expect(await stageAfterRun()).toBe('waiting-for-archive');
  await fleet.runConsumers();
  await finish(id);

  const none = { table: 0, archive: 0, rejections: 0, history: 0, state: 0 };
  expect(await traces()).toEqual(none);
  for (const [consumer, stream] of [
    [packer, 'log'],
    [archive, 'telemetry-changes'],
    [catalog, 'vehicles-changes'],
  ])
    await handleRecords(consumer, fleet, await recordsIn(fleet.platform, stream));
  expect(await traces()).toEqual(none);

  await fleet.put(`/v1/vehicles/${id}`, {});
  expect(await fleet.readAll(id)).toEqual([]);
  await expect
    .poll(async () => (await fleet.get(`/v1/vehicles/${id}/history`)).body.changes)
    .toMatchObject([{ type: 'created' }]);
});

test('the job waits for an archive consumer that is behind, which then archives nothing erased', async () => {
  const id = await fleet.newVehicle();
  await fleet.runConsumers(['packer']);
  await fleet.send(id, everySecond(START, 5));
  await fleet.flush();
  await fleet.client.telemetry.erase(id, { from: START, to: START + 3000 });
  await runJob();
  expect(await erasureOf(id)).toMatchObject({ stage: 'waiting-for-archive', readingsRemoved: 3 });
  await fleet.runConsumers();
  await archived(fleet);
  // Two readings, from the chunk and from what was left of it.
  expect(await inArchive(id)).toBe(4);
  await finish(id);
});

test('a long erasure goes page by page, and resumes after a failure', async () => {
  const id = await fleet.newVehicle();
  const hourly = Array.from({ length: 350 }, (_, n) => ({ timestamp: START + n * HOUR_MS, n }));
  await fleet.send(id, hourly);
  await archived(fleet);
  await fleet.client.telemetry.erase(id, { from: START + HOUR_MS, to: START + 350 * HOUR_MS });

  let pages = 0;
  fleet.wire.inject({ resource: 'telemetry', operation: 'Query' }, (_, forward) => (++pages > 2 ? BROKEN : forward()));
  await expect(runJob()).rejects.toThrow('telemetry table');
  expect(await erasureOf(id)).toMatchObject({ stage: 'table', readingsRemoved: 200 });
  fleet.wire.reset();

  await runJob({ budgetMs: 0 });
  expect(await erasureOf(id)).toMatchObject({ stage: 'table', readingsRemoved: 300 });
  expect(fleet.wire.callsTo('telemetry', 'Query')[0].input.ExpressionAttributeValues[':first'].S).toBe(
    iso(START + 200 * HOUR_MS),
  );
  // With no time to spare, each run still takes one step.
  await expect
    .poll(() => runJob({ budgetMs: 0 }).then(() => erasureOf(id)), { interval: 1 })
    .toMatchObject({ stage: 'done', readingsRemoved: 349 });
  expect([await inTable(id), await inArchive(id)]).toEqual([1, 1]);
  expect((await fleet.client.telemetry.latest(id)).signals.n.value).toBe(0);
});

test('many erasures look at each stream once between them', async () => {
  const ids = await Promise.all([1, 2, 3].map(() => fleet.newVehicle()));
  await Promise.all(ids.map((id) => fleet.client.telemetry.erase(id, { from: START, to: START + 1 })));
  await archived(fleet);
  fleet.wire.reset();
  await runJob();
  expect(await Promise.all(ids.map(erasureOf))).toMatchObject(Array(3).fill({ stage: 'done' }));
  expect(fleet.wire.callsTo('telemetry-changes', 'ListShards')).toHaveLength(1);
});

test('retiring a vehicle, or deleting its catalog item, erases nothing', async () => {
  const [retired, deleted] = [await fleet.newVehicle(), await fleet.newVehicle()];
  for (const id of [retired, deleted]) await fleet.send(id, everySecond(START, 5));
  await fleet.delete(`/v1/vehicles/${retired}`);
  await fleet.stores.table('vehicles').delete({ tenantId: 'default', vehicleId: deleted });
  await archived(fleet);
  await runJob();
  for (const id of [retired, deleted]) expect([await inTable(id), await inArchive(id)]).toEqual([5, 5]);
});

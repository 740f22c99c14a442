import { archive } from '../consumers/archive.ts';
import { catalog } from '../consumers/catalog.ts';
import type { Consumer } from '../consumers/consumer.ts';
import { packer } from '../consumers/packer.ts';
import type { Platform } from '../platform/platform.ts';
import { consumerPolicy } from '../tables/call-policy.ts';
import type { ConsumerName } from '../tables/definitions.ts';
import { openStores } from '../tables/stores.ts';
import { type PollerStatus, startPoller } from './poller.ts';

export interface ConsumerSettings {
  readonly consumers: readonly ConsumerName[];
  readonly packWindowMs: number;
}

export type ConsumerStatuses = Partial<Record<ConsumerName, PollerStatus>>;

export interface LocalConsumers {
  hurry(): void;
  statuses(): ConsumerStatuses;
  stop(): Promise<void>;
}

/** The packer writes in bursts, so a short wait gathers about as much as a long one, and `fleet sql` sees it sooner. */
const ARCHIVE_WINDOW_MS = 2000;

/** Runs in one process what Lambda runs on AWS. */
export function runConsumers(platform: Platform, settings: ConsumerSettings): LocalConsumers {
  const windows: [Consumer, number][] = [
    [packer, settings.packWindowMs],
    [catalog, 0],
    [archive, ARCHIVE_WINDOW_MS],
  ];
  const stopping = new AbortController();
  const running = windows
    .filter(([consumer]) => settings.consumers.includes(consumer.name))
    .map(([consumer, windowMs]) => {
      const stores = openStores(platform, consumerPolicy(stopping.signal));
      return { name: consumer.name, stores, poller: startPoller(consumer, { platform, stores }, windowMs) };
    });
  return {
    hurry() {
      for (const { poller } of running) poller.hurry();
    },
    statuses: () => Object.fromEntries(running.map(({ name, poller }) => [name, poller.status()])),
    async stop() {
      stopping.abort();
      await Promise.all(running.map(({ poller, stores }) => poller.stop().then(stores.close)));
    },
  };
}

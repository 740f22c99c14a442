import { consumeBatch } from '../../consumers/consumer.ts';
import { packer } from '../../consumers/packer.ts';
import type { Platform } from '../../platform/platform.ts';
import { persist } from '../../platform/repeat.ts';
import { readShard } from '../../streams/shard-reader.ts';
import { openStream } from '../../streams/stream.ts';
import { openStores } from '../../tables/stores.ts';

/**
 * Returns once everything that the log took up to `time` is in the tables. It packs what is left itself, so it needs
 * no running service. If the packer is at work too, some records are packed twice, which changes no result.
 */
export async function packLogUntil(platform: Platform, time: number, timeoutMs: number): Promise<void> {
  // Not at the backup's rate: this is work that the packer would do at full speed anyway.
  const stores = openStores(platform);
  const log = openStream(platform, 'log');
  const options = { signal: AbortSignal.timeout(timeoutMs), logger: platform.logger, pollMs: platform.pollMs };
  try {
    const { positions } = await stores.checkpoints.read('packer');
    for (const { shardId } of await log.listShards()) {
      for await (const { records, completeUntil } of readShard(log, shardId, positions.get(shardId), options)) {
        await persist('pack the log', options, () => consumeBatch(packer, { platform, stores }, records));
        if (completeUntil > time) break;
      }
    }
  } catch (error) {
    if (!options.signal.aborted) throw error;
    throw new Error('The readings still in the log were not packed before the timeout, so no backup was made.');
  } finally {
    log.close();
    stores.close();
  }
}

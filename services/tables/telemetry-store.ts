import { hash } from 'node:crypto';
import { type Chunk, MAX_CHUNK_SPAN_MS } from '../readings/chunk.ts';
import { ALL_TIME } from '../readings/visibility.ts';
import type { Window } from '../readings/window.ts';
import type { Key, Table } from './table.ts';

export interface ChunkItem {
  readonly vehicleKey: string;
  /** The last reading's time and a hash of `data`, so a replay overwrites itself and nothing else. */
  readonly chunkKey: string;
  readonly firstAt: number;
  readonly count: number;
  readonly expiresAt: number;
  readonly data: Uint8Array;
}

export interface StoredChunk extends Chunk {
  readonly key: Key;
}

export interface StoredChunkPage {
  readonly chunks: StoredChunk[];
  readonly continuesAt: number | undefined;
}

export interface TelemetryStore {
  add(items: readonly ChunkItem[]): Promise<void>;
  remove(keys: readonly Key[]): Promise<void>;
  /** Every chunk that may hold a reading of the window, expired ones included. `pageSize` is asked for each page. */
  pages(
    vehicleKey: string,
    window: Window,
    options: { consistent: boolean; pageSize?: (() => number) | undefined },
  ): AsyncGenerator<StoredChunkPage>;
}

const isoTime = (time: number): string => new Date(Math.min(Math.max(time, ALL_TIME.from), ALL_TIME.to)).toISOString();
const lastAtOf = (chunkKey: string): number => Date.parse(chunkKey.slice(0, chunkKey.indexOf('#')));

export function toChunkItem(vehicleKey: string, { firstAt, lastAt, count, expiresAt, data }: Chunk): ChunkItem {
  const chunkKey = `${isoTime(lastAt)}#${hash('sha256', data, 'base64url').slice(0, 12)}`;
  return { vehicleKey, chunkKey, firstAt, count, expiresAt: Math.ceil(expiresAt / 1000), data };
}

export function fromChunkItem({ vehicleKey, chunkKey, firstAt, count, expiresAt, data }: ChunkItem): StoredChunk {
  return {
    key: { vehicleKey, chunkKey },
    firstAt,
    lastAt: lastAtOf(chunkKey),
    count,
    expiresAt: expiresAt * 1000,
    data,
  };
}

export function telemetryStore(table: Table<ChunkItem>): TelemetryStore {
  return {
    add(items) {
      // A resent log record can yield the same chunk twice, and one repeated key fails a whole BatchWriteItem.
      const distinct = new Map(items.map((item) => [`${item.chunkKey}${item.vehicleKey}`, item]));
      return table.putAll([...distinct.values()]);
    },

    remove: (keys) => table.deleteAll(keys),

    async *pages(vehicleKey, { from, to, order }, { consistent, pageSize }) {
      const query = {
        KeyConditionExpression: 'vehicleKey = :vehicleKey AND chunkKey BETWEEN :first AND :last',
        ExpressionAttributeValues: {
          ':vehicleKey': vehicleKey,
          ':first': isoTime(from),
          ':last': isoTime(to + MAX_CHUNK_SPAN_MS),
        },
        ScanIndexForward: order === 'asc',
        ConsistentRead: consistent,
      };
      for await (const { items, lastKey } of table.queryPages(query, pageSize)) {
        yield {
          chunks: items.map(fromChunkItem),
          continuesAt: lastKey?.chunkKey ? lastAtOf(lastKey.chunkKey) : undefined,
        };
      }
    },
  };
}

import { Readable } from 'node:stream';
import type { Platform } from '../../platform/platform.ts';
import { type JobLimits, jobPolicy } from '../../tables/call-policy.ts';
import { Table } from '../../tables/table.ts';
import type { TableContents } from './export-parquet.ts';

/** Reads the live tables. Each is read only if its pages are asked for. */
export function scannedTables(platform: Platform, limits: JobLimits): TableContents {
  const policy = jobPolicy(limits);
  async function* pagesOf<Item extends object>(name: 'vehicles' | 'telemetry'): AsyncGenerator<Item[]> {
    const table = new Table<Item>(platform, name, policy);
    try {
      for await (const { items } of table.scanPages({ Limit: 1000 })) yield items;
    } finally {
      table.close();
    }
  }
  return {
    vehicles: pagesOf('vehicles'),
    // As a stream it reads ahead, so the table works on one page while the last is converted.
    chunks: Readable.from(pagesOf('telemetry'), { highWaterMark: 2 }),
  };
}

import { existsSync, readdirSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Exported, TableContents } from '../../operations/export/export-parquet.ts';
import type { Platform } from '../../platform/platform.ts';
import { withScratch } from '../../platform/scratch.ts';
import { deploymentCommand, withPlatform } from '../deployment-options.ts';
import { examples, jsonOption, setting, timeoutOption, wholeNumber } from '../options.ts';
import { printOne } from '../output.ts';
import { withProgress } from '../progress.ts';

async function exportInto(
  platform: Platform,
  folder: string,
  { readUnits, timeout, scratchFolder }: { readUnits: number; timeout: number; scratchFolder: string },
): Promise<Exported> {
  const { folderObjectStore } = await import('../../embedded/folder-object-store.ts');
  const { exportParquet } = await import('../../operations/export/export-parquet.ts');
  const stores = (await import('../../tables/stores.ts')).openStores(platform);
  const convert = (contents: TableContents): Promise<Exported> =>
    withProgress((show) =>
      exportParquet(stores, contents, folderObjectStore(folder), (count) => show(`${count} readings`)),
    );
  if (platform.mode === 'embedded')
    return convert(
      (await import('../../operations/export/scanned-tables.ts')).scannedTables(platform, {
        unitsPerSecond: readUnits,
        timeoutMs: timeout,
      }),
    );
  console.error('Waiting for DynamoDB to export the tables.');
  const { withPointInTimeExport } = await import('../../operations/export/point-in-time-export.ts');
  return withPointInTimeExport(platform, { timeoutMs: timeout, scratchFolder }, convert);
}

export default deploymentCommand('export')
  .description('Write the telemetry table and the catalog as Parquet')
  .requiredOption('--out <folder>', 'a new or empty folder')
  .addOption(
    setting('--read-units <count>', 'without --aws: the most to use in a second')
      .argParser(wholeNumber(1, 1_000_000))
      .default(5000),
  )
  .addOption(timeoutOption('6h'))
  .addOption(jsonOption())
  .addHelpText(
    'after',
    examples('fleet flush && fleet export --out january', 'fleet sql --export january "FROM vehicles"'),
  )
  .action(async (options) => {
    const out = resolve(options.out);
    if (existsSync(out) && readdirSync(out).length > 0) throw new Error(`${options.out} is not empty.`);
    await withPlatform(options, (platform) =>
      // Written beside its place and then moved, so that half an export is never taken for a whole one.
      withScratch(dirname(out), async (scratchFolder) => {
        const folder = join(scratchFolder, 'export');
        const exported = await exportInto(platform, folder, { ...options, scratchFolder });
        await rename(folder, out);
        printOne({ folder: out, ...exported }, options);
      }),
    );
  });

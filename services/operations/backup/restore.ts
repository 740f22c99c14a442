import type { Platform } from '../../platform/platform.ts';
import { type JobLimits, jobPolicy } from '../../tables/call-policy.ts';
import { openStores } from '../../tables/stores.ts';
import type { OnProgress } from './create-backup.ts';
import type { SectionName } from './manifest.ts';
import { restoreArchive } from './restore-archive.ts';
import type { Outcome, Restored } from './restoring.ts';
import { restorerOf } from './table-rules.ts';

/** One table's items, from a verified backup or from a temporary table. */
export interface RestoreSource {
  readonly name: SectionName;
  read(onItems: (items: readonly object[]) => Promise<void>, onProgress: (share: number) => void): Promise<void>;
}

export interface RestoreSettings extends JobLimits {
  readonly overwrite?: boolean | undefined;
  readonly renew?: boolean | undefined;
  readonly onProgress?: OnProgress | undefined;
}

export interface RestoreReport {
  readonly table: SectionName;
  readonly items: Partial<Record<Outcome, number>>;
  readings?: Restored['readings'];
}

/** Tables that are not named come in between. */
const FIRST: readonly SectionName[] = [
  // Everything after them is filtered through them.
  'erasures',
  // A vehicle's version goes on from its history.
  'vehicle-history',
  // Only the state itself knows when a vehicle was last heard.
  'vehicle-state',
  // A notice must not appear before its members, nor an audience before the notice that keeps it from being cleared.
  'audience-members',
  'notices',
];
/** Keys open the door, and a capacity limit among the settings would slow the rest. */
const LAST: readonly SectionName[] = ['api-keys', 'table-settings'];
const BATCH_ITEMS = 200;

function rankOf({ name }: RestoreSource): number {
  return FIRST.includes(name) ? FIRST.indexOf(name) - FIRST.length : LAST.indexOf(name) + 1;
}

/** Writes through the live tables, so their streams, TTL and alarms go on as they are. Deletes nothing. */
export async function restore(
  platform: Platform,
  sources: readonly RestoreSource[],
  { overwrite = false, renew = false, onProgress, ...limits }: RestoreSettings,
): Promise<RestoreReport[]> {
  const stores = openStores(platform, jobPolicy(limits));

  async function restoreSource({ name, read }: RestoreSource): Promise<RestoreReport> {
    const report: RestoreReport = { table: name, items: {} };
    const restoreBatch = name === 'archive' ? restoreArchive(platform.objects) : restorerOf(name);
    async function onItems(items: readonly object[]): Promise<void> {
      for (let start = 0; start < items.length; start += BATCH_ITEMS) {
        const batch = items.slice(start, start + BATCH_ITEMS) as never[];
        addTo(report, await restoreBatch(batch, { stores, overwrite, renew }));
      }
    }
    await read(onItems, (share) => onProgress?.(name, share));
    return report;
  }

  try {
    const reports: RestoreReport[] = [];
    for (const source of sources.toSorted((a, b) => rankOf(a) - rankOf(b))) reports.push(await restoreSource(source));
    return reports;
  } finally {
    stores.close();
  }
}

function addTo(report: RestoreReport, { outcomes, readings }: Restored): void {
  for (const outcome of outcomes) report.items[outcome] = (report.items[outcome] ?? 0) + 1;
  if (!readings) return;
  const sum = (kind: keyof typeof readings): number => (report.readings?.[kind] ?? 0) + readings[kind];
  report.readings = {
    restored: sum('restored'),
    renewed: sum('renewed'),
    expired: sum('expired'),
    erased: sum('erased'),
  };
}

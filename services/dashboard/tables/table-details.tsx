import type { JSX } from 'preact';
import type { Alarm, TableStatus } from '../../api/tables/schemas.ts';
import { formatBytes } from '../../client/format-bytes.ts';
import { countOf, formatAgo, formatMinute, formatNumber, formatSpan } from '../format.ts';
import { Facts } from '../ui/facts.tsx';
import { AlarmList } from './alarm-list.tsx';

const NEAR_LIMIT = 0.8;

function Use({ label, units, limit }: { label: string; units: number; limit: number | undefined }): JSX.Element {
  return (
    <div class="use">
      <small>{label}</small>
      <p>
        <strong>{formatNumber(units)}</strong>{' '}
        <small>{limit ? `of ${formatNumber(limit)} units/s` : 'units/s, no limit'}</small>
      </p>
      {limit && (
        <progress
          class={units > limit * NEAR_LIMIT ? 'bad' : 'good'}
          aria-label={`${label} against capacity`}
          max={limit}
          value={units}
        />
      )}
    </div>
  );
}

export function Health({ table: { firing } }: { table: TableStatus }): JSX.Element {
  if (firing.length === 0) return <span class="chip good">None firing</span>;
  return <span class="chip bad">{countOf(firing.length, 'alarm')} firing</span>;
}

function describeCapacity({ capacity, isScaled }: TableStatus): string {
  const mode = capacity.mode === 'on-demand' ? 'On demand' : `Provisioned, scaling at ${capacity.targetPercent}%`;
  return isScaled ? `${mode}, set by an operator` : mode;
}

function describeStream({ stream }: TableStatus): string {
  if (!stream) return 'None';
  const { consumer, lagSeconds } = stream;
  if (lagSeconds === null) return `The ${consumer} consumer has not reported`;
  return `The ${consumer} consumer is ${lagSeconds < 1 ? 'up to date' : `${formatSpan(lagSeconds * 1000)} behind`}`;
}

interface Props {
  readonly table: TableStatus;
  readonly alarms: readonly Alarm[];
  readonly onChanged: () => void;
}

export function TableDetails({ table, alarms, onChanged }: Props): JSX.Element {
  const { use, capacity, partitionKey, sortKey, sizeBytes, itemCount, encryptionKey, lastBackup } = table;
  const backup = lastBackup && (
    <span title={lastBackup.location}>
      {formatAgo(lastBackup.at)} <small>{formatMinute(lastBackup.at)}</small>
    </span>
  );
  const key = encryptionKey.arn ? (
    <span title={encryptionKey.arn}>{encryptionKey.name}</span>
  ) : (
    <>
      {encryptionKey.name} <small>encrypts backups only</small>
    </>
  );
  return (
    <div class="stack">
      <div class="uses">
        <Use label="Reads" units={use.readUnits} limit={capacity.maxReadUnits} />
        <Use label="Writes" units={use.writeUnits} limit={capacity.maxWriteUnits} />
      </div>
      <Facts
        facts={[
          ['Capacity', describeCapacity(table)],
          ['Throttled', use.throttles > 0 ? `${formatNumber(use.throttles)} a minute` : 'Nothing'],
          ['Size', `${formatBytes(sizeBytes)}${itemCount ? ` in ${countOf(itemCount, 'item')}` : ''}`],
          ['Primary key', sortKey ? `${partitionKey}, ${sortKey}` : partitionKey],
          ['Encryption key', key],
          ['Change stream', describeStream(table)],
          ['Last backup', backup ?? 'None yet'],
        ]}
      />
      <AlarmList alarms={alarms.filter((alarm) => alarm.table === table.name)} onChanged={onChanged} />
    </div>
  );
}

import type { JSX } from 'preact';
import type { Tables } from '../../api/tables/schemas.ts';
import { formatBytes } from '../../client/format-bytes.ts';
import { formatSpan } from '../format.ts';
import { hrefTo, useTitle } from '../route.ts';
import { useSession } from '../session.ts';
import { Facts } from '../ui/facts.tsx';
import { Empty, Pending, Stale } from '../ui/states.tsx';
import { useLoad } from '../use-load.ts';
import { Health, TableDetails } from './table-details.tsx';

const MAIN_TABLES = ['vehicles', 'telemetry'];
/** Each round asks CloudWatch about every table, which on AWS is billed. */
const REFRESH_MS = 30_000;

function Backlog({ backlog, busiestVehicles }: Tables): JSX.Element {
  const busiest = busiestVehicles.map(({ tenantId, vehicleId }, index) => [
    index > 0 && ', ',
    <a key={`${tenantId}/${vehicleId}`} href={hrefTo(['vehicles', vehicleId], { tenant: tenantId })}>
      {vehicleId}
    </a>,
  ]);
  return (
    <section class="card padded backlog" aria-label="Ingest log">
      <Facts
        facts={[
          ['Not yet packed', formatBytes(backlog.bytes)],
          ['Oldest', backlog.bytes > 0 ? formatSpan(backlog.ageSeconds * 1000) : undefined],
          ['Busiest vehicles', busiest.length > 0 ? busiest : undefined],
        ]}
      />
    </section>
  );
}

function OperatorTables(): JSX.Element {
  const { client } = useSession();
  const loaded = useLoad(() => Promise.all([client.tables.list(), client.tables.alarms()]), [client], REFRESH_MS);
  if (!loaded.data) return <Pending of={loaded} />;
  const [overview, alarms] = loaded.data;
  const { mode, tables } = overview;
  const details = { alarms, onChanged: loaded.reload };
  return (
    <div class="page tables">
      <header class="page-head">
        <div>
          <h1>Tables</h1>
          <p class="muted">
            {mode === 'aws' ? 'On AWS' : 'On the embedded engines'}, shared by every tenant. Use is that of the last
            whole minute.
          </p>
        </div>
      </header>
      <Stale error={loaded.error} />
      <Backlog {...overview} />
      <div class="columns">
        {MAIN_TABLES.flatMap((name) => tables.filter((table) => table.name === name)).map((table) => (
          <section key={table.name} class="card padded" aria-label={table.name}>
            <header>
              <h2>{table.name}</h2>
              <Health table={table} />
            </header>
            <p class="muted holds">{table.holds}</p>
            <TableDetails table={table} {...details} />
          </section>
        ))}
      </div>
      <h2>Supporting tables</h2>
      <div class="card">
        {tables
          .filter(({ name }) => !MAIN_TABLES.includes(name))
          .map((table) => (
            <details key={table.name}>
              <summary>
                <strong>{table.name}</strong>
                <span class="muted wide-only">{table.holds}</span>
                <Health table={table} />
              </summary>
              <TableDetails table={table} {...details} />
            </details>
          ))}
      </div>
    </div>
  );
}

export function TablesView(): JSX.Element {
  useTitle('Tables');
  if (useSession().isOperator) return <OperatorTables />;
  return (
    <Empty title="Tables are for operators">
      <p>Sign in with an operator's key to see capacity, backups and alarms.</p>
    </Empty>
  );
}

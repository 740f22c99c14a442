import { Command } from '@commander-js/extra-typings';
import { LIMITS } from '../../readings/limits.ts';
import { examples, wholeNumber } from '../options.ts';
import { printList, printOne } from '../output.ts';
import { clientFor, subcommandsOf } from '../remote.ts';

const subcommand = subcommandsOf('tenants');

const withSettings = (name: string, description: string, example: string) =>
  subcommand(name, description, example)
    .argument('<id>')
    .option('--name <name>')
    .option('--retention-days <days>', 'how long readings are kept, from receipt', wholeNumber(1, LIMITS.retentionDays))
    .option(
      '--rate <number>',
      'the most readings a second from one vehicle',
      wholeNumber(1, LIMITS.readingsPerVehicleSecond),
    );

const list = subcommand('list', 'List the tenants').action(async (options) =>
  printList(
    (await clientFor(options)).tenants.list(),
    ['id', 'name', 'retentionDays', 'readingsPerVehicleSecond'],
    options,
  ),
);

const add = withSettings('add', 'Add a tenant', 'acme --name "Acme Haulage"')
  .alias('create')
  .action(async (id, { name, retentionDays, rate, ...options }) => {
    printOne(
      await (await clientFor(options)).tenants.create({ id, name, retentionDays, readingsPerVehicleSecond: rate }),
      options,
    );
  });

const show = subcommand('show', 'Show a tenant', 'acme')
  .argument('<id>')
  .action(async (id, options) => printOne(await (await clientFor(options)).tenants.get(id), options));

const set = withSettings('set', 'Change a tenant', 'acme --retention-days 30').action(
  async (id, { name, retentionDays, rate, ...options }) => {
    printOne(
      await (await clientFor(options)).tenants.change(id, { name, retentionDays, readingsPerVehicleSecond: rate }),
      options,
    );
  },
);

export default new Command('tenants')
  .description('Manage tenants')
  .addCommand(list, { isDefault: true })
  .addCommand(add)
  .addCommand(show)
  .addCommand(set)
  .addHelpText('after', examples('fleet tenants add acme --name "Acme Haulage"'));

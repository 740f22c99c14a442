import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Command } from '@commander-js/extra-typings';
import { tuneHeap } from '../platform/heap.ts';
import { preferNamedFolder } from './options.ts';

tuneHeap();
// The SDK is pinned to releases that run on Node 20, so its warning about later ones does not apply.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
// `fleet query … | head` closes the pipe early, which is not a failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

const { description, version } = createRequire(import.meta.url)('#package') as { description: string; version: string };
const program = new Command('fleet').description(description).version(version);
program.hook('preAction', (_, command) => preferNamedFolder(command));

// Each file in commands/ is one command. Loading only the one that was asked for keeps start-up short.
const files = readdirSync(new URL('./commands/', import.meta.url)).filter((file) => file.endsWith('.js'));
const asked = files.filter((file) => file === `${process.argv[2]}.js`);
for (const file of asked.length > 0 ? asked : files) program.addCommand((await import(`./commands/${file}`)).default);

try {
  await program.parseAsync();
} catch (error) {
  console.error(`fleet: ${(error as Error).message}`);
  process.exit(1);
}

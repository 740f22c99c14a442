import { execFileSync } from 'node:child_process';
import { type Browser, chromium } from 'playwright-core';

/** The `chromium` on the path. No name resolves in it, so that neither a page nor the browser can reach outside. */
export function launchChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
    args: [
      '--disable-gpu',
      '--disable-software-rasterizer',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
}

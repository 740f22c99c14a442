import { UndiciHttpHandler } from '@smithy/undici-http-handler';
import type { Endpoint } from './platform.ts';

/** Each call makes a pool of its own, so that one slow table or stream cannot take another's connections. */
export function clientConfig({
  config,
  connect,
  connections = 50,
}: Endpoint): Endpoint['config'] & { requestHandler: UndiciHttpHandler } {
  // The Kinesis client would otherwise open a new HTTP/2 connection for every request.
  const dispatcher = { connections, allowH2: false, ...(connect && { connect }) };
  return { ...config, requestHandler: new UndiciHttpHandler({ dispatcher }) };
}

import { isUtf8 } from 'node:buffer';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import type { FastifyInstance, FastifyRequest, onRequestHookHandler } from 'fastify';
import { quote } from '../readings/validate.ts';
import { bodyTooLarge, Problem } from './problem.ts';

const utf8 = new TextDecoder();

async function decompress(request: FastifyRequest, bytes: Buffer): Promise<Buffer> {
  const encoding = request.headers['content-encoding']?.toLowerCase();
  if (encoding === 'identity') return bytes;
  if (encoding !== 'gzip')
    throw new Problem(415, 'unsupported-encoding', `Content-Encoding must be gzip, not ${quote(encoding)}.`);
  const maxOutputLength = request.routeOptions.bodyLimit;
  return promisify(gunzip)(bytes, { maxOutputLength }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ERR_BUFFER_TOO_LARGE') throw bodyTooLarge(maxOutputLength);
    throw new Problem(400, 'invalid-gzip', `The body is not valid gzip: ${error.message}.`);
  });
}

const ONLY_TYPE = 'application/json';

/** A bare `curl -d` sends the wrong type, and simple devices an empty or malformed one, which Fastify would refuse. */
export const ignoreContentType: onRequestHookHandler = ({ headers }, _, done) => {
  headers['content-type'] = ONLY_TYPE;
  done();
};

/**
 * Gives every body in this scope to `parse` as text.
 * Bytes that are not UTF-8 are refused, unless `salvage` can use some of the text, in which they are U+FFFD.
 */
export function parseBodiesWith(
  scope: FastifyInstance,
  parse: (text: string) => unknown,
  salvage?: (text: string) => unknown,
): void {
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser(ONLY_TYPE, { parseAs: 'buffer' }, async (request: FastifyRequest, sent: Buffer) => {
    const bytes = request.headers['content-encoding'] ? await decompress(request, sent) : sent;
    const text = utf8.decode(bytes);
    if (isUtf8(bytes)) return parse(text);
    if (salvage && /^\s*[{[]/.test(text)) return salvage(text);
    throw new Problem(400, 'invalid-text', 'The body is not UTF-8. If it is compressed, send Content-Encoding: gzip.');
  });
}

export function parseJson(text: string): unknown {
  try {
    return text === '' ? undefined : JSON.parse(text);
  } catch (error) {
    throw new Problem(400, 'invalid-json', `The body is not valid JSON: ${(error as Error).message}.`);
  }
}

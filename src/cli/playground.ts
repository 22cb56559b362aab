import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname } from 'node:path';
import { UsageError } from './subcommand.js';

const HOST = '127.0.0.1';
const DEFAULT_PORT = 8379;
const MAX_PORT = 65_535;

const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain',
};

function readPort(argv: string[]): number {
  if (argv.length === 0) return DEFAULT_PORT;
  const [, digits] = /^--port[ =](\d+)$/.exec(argv.join(' ')) ?? [];
  if (Number(digits) <= MAX_PORT) return Number(digits);
  throw new UsageError(`The playground takes only --port N, from 0 to ${MAX_PORT}, and not: ${argv.join(' ')}`);
}

/** The files are read once, so no request ever names a path on the disk. */
function staticFiles(folder: URL): RequestListener {
  if (!existsSync(new URL('main.js', folder))) throw new Error('The playground is not built. Run `npm run build`.');
  const files = new Map(readdirSync(folder).map((name) => [`/${name}`, readFileSync(new URL(name, folder))]));
  return (request, response) => {
    const [path] = request.url!.split('?');
    const name = path === '/' ? '/index.html' : path;
    const body = files.get(name);
    if (request.method !== 'GET' && request.method !== 'HEAD') response.writeHead(405, { allow: 'GET, HEAD' }).end();
    else if (body === undefined) response.writeHead(404).end('Not found\n');
    else {
      const type = `${CONTENT_TYPES[extname(name)]}; charset=utf-8`;
      response.writeHead(200, { 'content-type': type, 'cache-control': 'no-cache' }).end(body);
    }
  };
}

/** Serves the page that lies beside the `entry` file, until the process is stopped. */
export async function servePlayground(argv: string[], entry: URL): Promise<number> {
  const port = readPort(argv);
  const server = createServer(staticFiles(new URL('playground/', entry))).listen(port, HOST);
  await once(server, 'listening').catch((thrown: NodeJS.ErrnoException) => {
    const cause = thrown.code === 'EADDRINUSE' ? 'another program is using that port' : thrown.message;
    throw new Error(`Cannot listen on ${HOST}:${port}: ${cause}. Choose another with --port; 0 takes any free one.`);
  });
  console.log(`The playground is at http://${HOST}:${(server.address() as AddressInfo).port}/ (Ctrl+C stops it)`);
  await once(server, 'close');
  return 0;
}

import { reasonOf } from '../support/async.js';
import { addLuaStack } from '../support/lua-stack.js';
import type { Link } from './drivers/driver.js';
import { fieldsOf } from './replies.js';

/** The file that a script was read from. */
export interface SourceFile {
  readonly path: string;
  /** The blank lines at its start that were not sent. */
  readonly skippedLines: number;
}

const SCRIPT_FAILURE = / script: (?:\S+, )?on @(user_(?:script|function):\d+)\.$/;
const PLACE = /\(user_(?:script|function):(\d+)\)$/;
/** The failure is known already, so a slow server does not hold it back for longer. */
const PATIENCE_MS = 500;

/** Links to a server that refused ATOMIS WHY, which is not asked again. */
const unhelpful = new WeakSet<Link>();

async function askTraceback(link: Link, message: string): Promise<string[] | undefined> {
  if (unhelpful.has(link) || !link.isOpen) return undefined;
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((resolve) => {
    timer = setTimeout(resolve, PATIENCE_MS);
  });
  try {
    const fields = fieldsOf(await Promise.race([link.send('atomis', ['WHY']), late]));
    // Another script on this link may have failed since.
    return fields.get('script-error') === message ? (fields.get('traceback') as string[]) : undefined;
  } catch {
    unhelpful.add(link);
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}

/** Throws the error, with a failed script's calls in its stack: all of them on Atomis, and elsewhere the last. */
export async function rethrowWithLuaStack(error: unknown, link?: Link, file?: SourceFile): Promise<never> {
  const message = reasonOf(error);
  const place = SCRIPT_FAILURE.exec(message)?.[1];
  if (place === undefined || link === undefined) throw error;
  const calls = (await askTraceback(link, message)) ?? [`script (${place})`];
  const inFile = (call: string): string =>
    file === undefined ? call : call.replace(PLACE, (_, line) => `(${file.path}:${Number(line) + file.skippedLines})`);
  addLuaStack(error as Error, calls.map(inFile));
  throw error;
}

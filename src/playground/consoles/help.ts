import type { Engine } from '../../engine/engine.js';
import { showReply } from '../../protocol/show.js';
import type { Bytes } from '../../support/bytes.js';
import { openEngine } from '../instance/open.js';
import { PageLink } from '../instance/page-link.js';

const USAGE = `Type a Redis command, or paste several, one to a line.
help COMMAND  describes a command
clear         clears this console
Up, Down      recall earlier commands
Ctrl+C        gives up a wait, a subscription or MONITOR`;

/** Asks another instance, since this one may be busy, or in a transaction. */
export function helpOn({ settings }: Engine, words: Bytes[]): string {
  if (words.length === 0) return USAGE;
  const engine = openEngine({ compat: settings.compat });
  const docs = showReply(new PageLink(engine, 'help').call(['COMMAND', 'DOCS', words.join('|')]));
  engine.close();
  return docs.startsWith('(empty') ? 'There is no such command.' : docs;
}

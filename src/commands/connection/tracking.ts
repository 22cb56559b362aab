import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import type { TrackingOptions } from '../../features/tracking/tracking.js';
import { error, map, OK, type Reply, set } from '../../protocol/reply.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { ArgumentCursor, integerArg, isKeyword } from '../kit/arguments.js';
import { partsOf } from '../kit/parts.js';

const SWITCHES = ['bcast', 'optin', 'optout', 'noloop'];
const BEFORE_DISABLING = 'before disabling tracking for this client, and then re-enabling it with a different mode.';

interface TrackingRequest {
  redirectId: number;
  readonly switches: Set<string>;
  readonly prefixes: Bytes[];
}

function readRequest({ engine }: Client, args: Bytes[]): TrackingRequest {
  const request: TrackingRequest = { redirectId: 0, switches: new Set(), prefixes: [] };
  for (const cursor = new ArgumentCursor(args, 3); cursor.remaining > 0; ) {
    const option = cursor.keyword();
    if (SWITCHES.includes(option)) request.switches.add(option);
    else if (option === 'prefix') request.prefixes.push(cursor.next());
    else if (option === 'redirect') {
      const id = cursor.next();
      if (request.redirectId !== 0) throw error('A client can only redirect to a single other client');
      request.redirectId = integerArg(id);
      if (!engine.clients.has(request.redirectId)) throw error('The client ID you want redirect to does not exist');
    } else throw SYNTAX_ERROR;
  }
  return request;
}

function modeOf(
  { switches, prefixes }: TrackingRequest,
  current: TrackingOptions | undefined,
): TrackingOptions['mode'] {
  const [isBroadcast, optsIn, optsOut] = SWITCHES.map((name) => switches.has(name));
  if (!isBroadcast && prefixes.length > 0) throw error('PREFIX option requires BCAST mode to be enabled');
  if (current !== undefined && isBroadcast !== (current.mode === 'bcast')) {
    throw error(`You can't switch BCAST mode on/off ${BEFORE_DISABLING}`);
  }
  if (isBroadcast && (optsIn || optsOut)) throw error('OPTIN and OPTOUT are not compatible with BCAST');
  if (optsIn && optsOut) throw error("You can't specify both OPTIN mode and OPTOUT mode");
  if ((optsIn && current?.mode === 'optout') || (optsOut && current?.mode === 'optin')) {
    throw error(`You can't switch OPTIN/OPTOUT mode ${BEFORE_DISABLING}`);
  }
  if (isBroadcast) return 'bcast';
  if (optsIn) return 'optin';
  return optsOut ? 'optout' : 'default';
}

/** Gives both lists as one, sorted. There, a prefix that overlaps any other overlaps a neighbour. */
function joinPrefixes(existing: readonly Bytes[], added: readonly Bytes[]): Bytes[] {
  if (added.length === 0) return [...new Set(['', ...existing])];
  const all = [...existing, ...added].sort();
  const at = all.findIndex((prefix, index) => index > 0 && prefix.startsWith(all[index - 1]));
  if (at < 0) return all;
  const rankOf = (prefix: Bytes): number => (existing.includes(prefix) ? added.length : added.indexOf(prefix));
  const [first, second] = [all[at - 1], all[at]].sort((one, other) => rankOf(one) - rankOf(other));
  const other = existing.includes(second) ? 'an existing' : 'another provided';
  throw error(
    `Prefix '${first}' overlaps with ${other} prefix '${second}'. Prefixes for a single client must not overlap.`,
  );
}

function tracking(client: Client, args: Bytes[]): Reply {
  const request = readRequest(client, args);
  if (isKeyword(args[2], 'off')) partsOf(client).tracking.stop(client);
  else if (isKeyword(args[2], 'on')) {
    const current = partsOf(client).tracking.trackerOf(client)?.options;
    const mode = modeOf(request, current);
    const prefixes = mode === 'bcast' ? joinPrefixes(current?.prefixes ?? [], request.prefixes) : [];
    const ignoresOwnWrites = request.switches.has('noloop');
    partsOf(client).tracking.start(client, { redirectId: request.redirectId, mode, ignoresOwnWrites, prefixes });
  } else return SYNTAX_ERROR;
  return OK;
}

function caching(client: Client, args: Bytes[]): Reply {
  const tracker = partsOf(client).tracking.trackerOf(client);
  if (tracker === undefined) {
    return error(
      'CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled',
    );
  }
  const answer = lowerAscii(args[2]);
  if (answer !== 'yes' && answer !== 'no') return SYNTAX_ERROR;
  const mode = answer === 'yes' ? 'optin' : 'optout';
  if (tracker.options.mode !== mode) {
    return error(
      `CLIENT CACHING ${answer.toUpperCase()} is only valid when tracking is enabled in ${mode.toUpperCase()} mode.`,
    );
  }
  tracker.makesException = true;
  return OK;
}

function trackingInfo(client: Client): Reply {
  const tracker = partsOf(client).tracking.trackerOf(client);
  if (tracker === undefined) return map(['flags', set(['off']), 'redirect', -1, 'prefixes', []]);
  const { mode, ignoresOwnWrites, redirectId, prefixes } = tracker.options;
  const flags = mode === 'default' ? ['on'] : ['on', mode];
  if (tracker.makesException) flags.push(mode === 'optin' ? 'caching-yes' : 'caching-no');
  if (ignoresOwnWrites) flags.push('noloop');
  if (tracker.isRedirectBroken) flags.push('broken_redirect');
  return map(['flags', set(flags), 'redirect', redirectId, 'prefixes', [...prefixes]]);
}

const FLAGS = 'noscript loading stale';

/** Subcommands of CLIENT. */
export const trackingSubcommands: readonly CommandDeclaration[] = [
  { name: 'tracking', arity: -3, flags: FLAGS, traits: ['greeting', 'remembered'], run: tracking },
  { name: 'caching', arity: 3, flags: FLAGS, run: caching },
  { name: 'trackinginfo', arity: 2, flags: `${FLAGS} undoable`, run: trackingInfo },
  {
    name: 'getredir',
    arity: 2,
    flags: `${FLAGS} undoable`,
    run: (client) => partsOf(client).tracking.trackerOf(client)?.options.redirectId ?? -1,
  },
];

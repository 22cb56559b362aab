import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Handler } from '../../engine/command.js';
import { keyAt, keyRange } from '../../engine/key-specs.js';
import { requireRoomToKeep } from '../../engine/room.js';
import { TO_REPLICAS } from '../../engine/unit.js';
import type { TopicKind } from '../../features/pubsub/pubsub.js';
import { error, NO_REPLY, push, type Reply, sequence } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { matchesGlob } from '../../support/glob.js';
import { helpSubcommand, subcommandSyntaxError } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';

/** What a subscription and its confirmation take, beside the name. */
const SUBSCRIPTION_BYTES = 400;

/** Applies the change to each name, and confirms each. Shard channels are counted apart from channels and patterns. */
function changeSubscriptions(client: Client, kind: TopicKind, change: 'add' | 'remove', names: Bytes[]): Reply {
  if (change === 'add')
    requireRoomToKeep(
      client,
      names.reduce((sum, name) => sum + SUBSCRIPTION_BYTES + name.length, 0),
    );
  const { pubsub } = partsOf(client);
  const confirm = (name: Bytes | null): Reply => {
    if (name !== null) pubsub[kind][change](client, name);
    const shardCount = pubsub.shardChannels.countOf(client);
    const count = kind === 'shardChannels' ? shardCount : client.subscriptionCount - shardCount;
    return push([client.command!.name, name, count]);
  };
  const confirmations = names.length > 0 ? sequence(names.map(confirm)) : confirm(null);
  if (client.replyMode === 'on') return confirmations;
  // CLIENT REPLY silences replies, and these are pushes.
  client.link.send(confirmations);
  return NO_REPLY;
}

function subscriptionCommands(prefix: string, kind: TopicKind): CommandDeclaration[] {
  const isSharded = kind === 'shardChannels';
  const shared = {
    flags: 'pubsub noscript loading stale subscribed',
    keys: isSharded ? [keyRange(1, -1, 'not_key')] : undefined,
  };
  return [
    {
      ...shared,
      name: `${prefix}subscribe`,
      arity: -2,
      revisions: [{ since: 'redis-8.8', flags: `${shared.flags} denyoom` }],
      run(client, args) {
        if (isSharded && !client.canBlock) return error("SSUBSCRIBE isn't allowed for a DENY BLOCKING client");
        return changeSubscriptions(client, kind, 'add', args.slice(1));
      },
    },
    {
      ...shared,
      name: `${prefix}unsubscribe`,
      arity: -1,
      run(client, args) {
        const names = args.length > 1 ? args.slice(1) : partsOf(client).pubsub[kind].namesOf(client);
        return changeSubscriptions(client, kind, 'remove', names);
      },
    },
  ];
}

const PUBLISH_FLAGS = 'pubsub loading stale fast may_replicate undoable';
const QUERY_FLAGS = 'pubsub loading stale undoable';

function queries(prefix: string, kind: TopicKind): CommandDeclaration[] {
  return [
    {
      name: `${prefix}channels`,
      arity: -2,
      flags: QUERY_FLAGS,
      run(client, args) {
        if (args.length > 3) return subcommandSyntaxError(args);
        const { names } = partsOf(client).pubsub[kind];
        return args.length === 2 ? names : names.filter((name) => matchesGlob(args[2], name));
      },
    },
    {
      name: `${prefix}numsub`,
      arity: -2,
      flags: QUERY_FLAGS,
      run(client, args) {
        const { subscribers } = partsOf(client).pubsub[kind];
        return args.slice(2).flatMap((name) => [name, subscribers.get(name)?.size ?? 0]);
      },
    },
  ];
}

function publisher(send: 'publish' | 'publishToShard'): Handler {
  return (client, args) => {
    const { pubsub, clusterNode: node } = partsOf(client);
    if (node === undefined || node.isAlone) client.propagate(args, TO_REPLICAS);
    else client.engine.unit.onCommit(() => node.topology.published.emit(node, send, args[1], args[2]));
    return pubsub[send](args[1], args[2]);
  };
}

export const pubsubCommands: readonly CommandDeclaration[] = [
  ...subscriptionCommands('', 'channels'),
  ...subscriptionCommands('p', 'patterns'),
  ...subscriptionCommands('s', 'shardChannels'),
  { name: 'publish', arity: 3, flags: PUBLISH_FLAGS, run: publisher('publish') },
  { name: 'spublish', arity: 3, flags: PUBLISH_FLAGS, keys: [keyAt(1, 'not_key')], run: publisher('publishToShard') },
  {
    name: 'pubsub',
    arity: -2,
    subcommands: [
      ...queries('', 'channels'),
      ...queries('shard', 'shardChannels'),
      {
        name: 'numpat',
        arity: 2,
        flags: QUERY_FLAGS,
        run: (client) => partsOf(client).pubsub.patterns.subscribers.size,
      },
      helpSubcommand('pubsub', [
        ['CHANNELS [<pattern>]', 'Lists the channels that have a subscriber.'],
        ['NUMPAT', 'Counts the distinct patterns that have a subscriber.'],
        ['NUMSUB [<channel> ...]', 'Counts the subscribers of each channel, leaving out those by pattern.'],
        ['SHARDCHANNELS [<pattern>]', 'Lists the shard channels that have a subscriber.'],
        ['SHARDNUMSUB [<shardchannel> ...]', 'Counts the subscribers of each shard channel.'],
      ]),
    ],
  },
];

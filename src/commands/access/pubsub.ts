import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { keyAt, keyRange } from '../../engine/key-specs.js';
import { PUBSUB, type TopicKind } from '../../engine/pubsub.js';
import { TO_REPLICAS } from '../../engine/unit.js';
import { push, type Reply, sequence } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { matchesGlob } from '../../support/glob.js';
import { helpSubcommand, subcommandSyntaxError } from '../help.js';

/** Shard channels are counted apart from channels and patterns. */
function confirmation(client: Client, kind: TopicKind, verb: string, name: Bytes | null): Reply {
  const shardCount = PUBSUB.of(client.engine).shardChannels.countOf(client);
  return push([verb, name, kind === 'shardChannels' ? shardCount : client.subscriptionCount - shardCount]);
}

function subscriptionCommands(prefix: string, kind: TopicKind): CommandDeclaration[] {
  const shared = {
    flags: 'pubsub noscript loading stale subscribed',
    keys: kind === 'shardChannels' ? [keyRange(1, -1, 'not_key')] : undefined,
  };
  const subscribe = `${prefix}subscribe`;
  const unsubscribe = `${prefix}unsubscribe`;
  return [
    {
      ...shared,
      name: subscribe,
      arity: -2,
      run(client, args) {
        const topics = PUBSUB.of(client.engine)[kind];
        return sequence(
          args.slice(1).map((name) => {
            topics.add(client, name);
            return confirmation(client, kind, subscribe, name);
          }),
        );
      },
    },
    {
      ...shared,
      name: unsubscribe,
      arity: -1,
      run(client, args) {
        const topics = PUBSUB.of(client.engine)[kind];
        const names = args.length > 1 ? args.slice(1) : topics.namesOf(client);
        if (names.length === 0) return confirmation(client, kind, unsubscribe, null);
        return sequence(
          names.map((name) => {
            topics.remove(client, name);
            return confirmation(client, kind, unsubscribe, name);
          }),
        );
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
        const { names } = PUBSUB.of(client.engine)[kind];
        return args.length === 2 ? names : names.filter((name) => matchesGlob(args[2], name));
      },
    },
    {
      name: `${prefix}numsub`,
      arity: -2,
      flags: QUERY_FLAGS,
      run(client, args) {
        const { subscribers } = PUBSUB.of(client.engine)[kind];
        return args.slice(2).flatMap((name) => [name, subscribers.get(name)?.size ?? 0]);
      },
    },
  ];
}

export const pubsubCommands: readonly CommandDeclaration[] = [
  ...subscriptionCommands('', 'channels'),
  ...subscriptionCommands('p', 'patterns'),
  ...subscriptionCommands('s', 'shardChannels'),
  {
    name: 'publish',
    arity: 3,
    flags: PUBLISH_FLAGS,
    run(client, args) {
      client.propagate(args, TO_REPLICAS);
      return PUBSUB.of(client.engine).publish(args[1], args[2]);
    },
  },
  {
    name: 'spublish',
    arity: 3,
    flags: PUBLISH_FLAGS,
    keys: [keyAt(1, 'not_key')],
    run(client, args) {
      client.propagate(args, TO_REPLICAS);
      return PUBSUB.of(client.engine).publishToShard(args[1], args[2]);
    },
  },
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
        run: (client) => PUBSUB.of(client.engine).patterns.subscribers.size,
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

import type { Client } from '../../engine/client.js';
import { messengerTo } from '../../engine/transaction.js';
import type { Unit } from '../../engine/unit.js';
import { push } from '../../protocol/reply.js';
import { Dict } from '../../store/dict.js';
import type { Bytes } from '../../support/bytes.js';
import { matchesGlob } from '../../support/glob.js';

export type TopicKind = 'channels' | 'patterns' | 'shardChannels';

const namesIn = (dict: Dict<unknown> | undefined): Bytes[] =>
  dict ? Array.from({ length: dict.size }, (_, position) => dict.keyAt(position)) : [];

/** The subscriptions of one kind, by name and by client. */
class Topics {
  readonly subscribers = new Dict<Set<Client>>();
  private readonly namesByClient = new Map<Client, Dict>();

  get names(): Bytes[] {
    return namesIn(this.subscribers);
  }

  namesOf(client: Client): Bytes[] {
    return namesIn(this.namesByClient.get(client));
  }

  countOf(client: Client): number {
    return this.namesByClient.get(client)?.size ?? 0;
  }

  add(client: Client, name: Bytes): void {
    const names = this.namesByClient.get(client) ?? new Dict();
    if (names.find(name) >= 0) return;
    names.append(name);
    this.namesByClient.set(client, names);
    const clients = this.subscribers.get(name);
    if (clients === undefined) this.subscribers.append(name, new Set([client]));
    else clients.add(client);
    client.subscriptionCount++;
  }

  remove(client: Client, name: Bytes): void {
    const names = this.namesByClient.get(client);
    const ownPosition = names?.find(name) ?? -1;
    if (names === undefined || ownPosition < 0) return;
    names.removeAt(ownPosition);
    if (names.size === 0) this.namesByClient.delete(client);
    const position = this.subscribers.find(name);
    const clients = this.subscribers.valueAt(position);
    clients.delete(client);
    if (clients.size === 0) this.subscribers.removeAt(position);
    client.subscriptionCount--;
  }
}

/** Receivers are chosen when a message is published, and get it when the unit commits. */
export class PubSub {
  readonly channels = new Topics();
  readonly patterns = new Topics();
  readonly shardChannels = new Topics();
  private readonly allTopics = [this.channels, this.patterns, this.shardChannels];

  constructor(private readonly unit: Unit) {}

  get hasListeners(): boolean {
    return this.channels.subscribers.size > 0 || this.patterns.subscribers.size > 0;
  }

  subscriptionsOf(client: Client): { name: Bytes; isPattern: boolean }[] {
    return this.allTopics.flatMap((topics) =>
      topics.namesOf(client).map((name) => ({ name, isPattern: topics === this.patterns })),
    );
  }

  forget(client: Client): void {
    if (client.subscriptionCount === 0) return;
    for (const topics of this.allTopics) for (const name of topics.namesOf(client)) topics.remove(client, name);
  }

  /** Gives the number of receivers. */
  publish(channel: Bytes, message: Bytes): number {
    const clients = this.channels.subscribers.get(channel);
    let count = clients ? this.deliver(clients, ['message', channel, message]) : 0;
    const { subscribers } = this.patterns;
    for (let position = 0; position < subscribers.size; position++) {
      const pattern = subscribers.keyAt(position);
      if (!matchesGlob(pattern, channel)) continue;
      count += this.deliver(subscribers.valueAt(position), ['pmessage', pattern, channel, message]);
    }
    return count;
  }

  publishToShard(channel: Bytes, message: Bytes): number {
    const clients = this.shardChannels.subscribers.get(channel);
    return clients ? this.deliver(clients, ['smessage', channel, message]) : 0;
  }

  private deliver(clients: ReadonlySet<Client>, parts: Bytes[]): number {
    const receivers = Array.from(clients, messengerTo);
    const message = push(parts);
    this.unit.onCommit(() => {
      for (const send of receivers) send(message);
    });
    return receivers.length;
  }
}

import type { Client } from '../../engine/client.js';
import { double, type Reply } from '../../protocol/reply.js';
import type { Entries } from '../../store/types/sorted-set/order.js';

export function reversed(entries: Entries): Entries {
  entries.members.reverse();
  entries.scores.reverse();
  return entries;
}

export function flatReply(client: Client, { members, scores }: Entries): Reply[] {
  const { formatDouble } = client.engine.compat;
  const reply: Reply[] = [];
  for (let at = 0; at < members.length; at++) reply.push(members[at], double(scores[at], formatDouble));
  return reply;
}

export const pairsReply = (client: Client, { members, scores }: Entries): Reply[] =>
  members.map((member, at) => [member, double(scores[at], client.engine.compat.formatDouble)]);

export const withScoresReply = (client: Client, entries: Entries): Reply[] =>
  client.protocol === 3 ? pairsReply(client, entries) : flatReply(client, entries);

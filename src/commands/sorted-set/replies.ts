import type { Client } from '../../engine/client.js';
import { double, type Reply } from '../../protocol/reply.js';
import type { Entries } from '../../store/types/sorted-set/order.js';

export function reversed(entries: Entries): Entries {
  entries.members.reverse();
  entries.scores.reverse();
  return entries;
}

export function flatReply({ members, scores }: Entries): Reply[] {
  const reply: Reply[] = [];
  for (let at = 0; at < members.length; at++) reply.push(members[at], double(scores[at]));
  return reply;
}

export const pairsReply = ({ members, scores }: Entries): Reply[] =>
  members.map((member, at) => [member, double(scores[at])]);

export const withScoresReply = (client: Client, entries: Entries): Reply[] =>
  client.protocol === 3 ? pairsReply(entries) : flatReply(entries);

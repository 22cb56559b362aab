import type { Client } from '../../engine/client.js';
import { type Command, FLAG } from '../../engine/command.js';
import type { Guard, ScriptTraits } from '../../engine/guards.js';
import { ErrorReply, error } from '../../protocol/reply.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { parseInt64 } from '../../support/integers.js';
import { slotOf } from '../../support/slots.js';

const NO_SLOT = -1;
const SEVERAL_SLOTS = -2;
const CROSS_SLOT = new ErrorReply("CROSSSLOT Keys in request don't hash to the same slot");

function joinSlots(slot: number, other: number): number {
  if (slot === NO_SLOT || other === NO_SLOT) return slot === NO_SLOT ? other : slot;
  return slot === other ? slot : SEVERAL_SLOTS;
}

/** Shard channels count as keys. */
const slotOfRequest = (command: Command, args: readonly Bytes[]): number =>
  command.findKeys(args).reduce((slot, { index }) => joinSlots(slot, slotOf(args[index])), NO_SLOT);

function slotOfUnit({ transaction }: Client, command: Command, args: Bytes[]): number {
  const ownSlot = slotOfRequest(command, args);
  if (command.name !== 'exec' || transaction === undefined) return ownSlot;
  const { commands, requests } = transaction;
  return commands.reduce((slot, queued, index) => joinSlots(slot, slotOfRequest(queued, requests[index])), ownSlot);
}

/** A malformed COPY is left to give its own error. */
function copiesToOtherDatabase(client: Client, args: Bytes[]): boolean {
  let dbIndex = 0;
  for (let at = 3; at < args.length; at++) {
    if (lowerAscii(args[at]) === 'replace') continue;
    dbIndex = lowerAscii(args[at]) === 'db' ? Number(parseInt64(args[++at] ?? '')) : Number.NaN;
    if (!(dbIndex in client.engine.store.databases)) return false;
  }
  return dbIndex !== 0;
}

function selectsOtherDatabase(args: Bytes[]): boolean {
  const dbIndex = Number(parseInt64(args[1]));
  return dbIndex !== 0 && dbIndex >= -(2 ** 31) && dbIndex < 2 ** 31;
}

/** A cluster has one database, and no replication outside its own. Inside MULTI, these fail only when they run. */
function refusalToRun(client: Client, { name }: Command, args: Bytes[]): ErrorReply | undefined {
  switch (name) {
    case 'select':
      if (selectsOtherDatabase(args) && client.engine.compat.has('valkey-9')) return error('DB index is out of range');
      return selectsOtherDatabase(args) ? error('SELECT is not allowed in cluster mode') : undefined;
    case 'copy':
      if (!copiesToOtherDatabase(client, args)) return undefined;
      return error('Copying to another database is not allowed in cluster mode');
    case 'move':
    case 'swapdb':
      return error(`${name.toUpperCase()} is not allowed in cluster mode`);
    case 'replicaof':
    case 'slaveof':
      return error('REPLICAOF not allowed in cluster mode.');
    default:
      return undefined;
  }
}

/** The rules of a Redis cluster whose one node owns every slot. */
export class ClusterGuard implements Guard {
  readonly rank = 'cluster';
  /** The slot of the keys that the running unit declared, or else of the first that one of its scripts used. */
  private unitSlot = NO_SLOT;

  admit(client: Client, command: Command, args: Bytes[]): ErrorReply | undefined {
    const slot = slotOfUnit(client, command, args);
    if (slot === SEVERAL_SLOTS) return CROSS_SLOT;
    if (!client.engine.unit.isSuspended) this.unitSlot = slot;
    const willBeQueued = client.transaction !== undefined && (command.flags & FLAG.unqueued) === 0;
    return willBeQueued ? undefined : refusalToRun(client, command, args);
  }

  admitQueued(client: Client, command: Command, args: Bytes[]): ErrorReply | undefined {
    return refusalToRun(client, command, args);
  }

  admitScript(_client: Client, script: ScriptTraits): ErrorReply | undefined {
    return script.has('no-cluster') ? error("Can not run script on cluster, 'no-cluster' flag is set.") : undefined;
  }

  admitScripted(client: Client, command: Command, args: Bytes[], script: ScriptTraits): ErrorReply | undefined {
    const slot = slotOfRequest(command, args);
    if (slot === SEVERAL_SLOTS) return error('Script attempted to access a non local key in a cluster node');
    if (script.declaresFlags && !script.has('allow-cross-slot-keys')) {
      const joined = joinSlots(this.unitSlot, slot);
      if (joined === SEVERAL_SLOTS) return error('Script attempted to access keys that do not hash to the same slot');
      this.unitSlot = joined;
    }
    return refusalToRun(client, command, args);
  }
}

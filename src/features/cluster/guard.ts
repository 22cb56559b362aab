import type { Client } from '../../engine/client.js';
import { type Command, FLAG } from '../../engine/command.js';
import type { Guard, ScriptTraits } from '../../engine/guards.js';
import type { Transaction } from '../../engine/transaction.js';
import { ErrorReply, error } from '../../protocol/reply.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { parseInt64 } from '../../support/integers.js';
import { slotOf } from '../../support/slots.js';
import { redirection, type SlotUse, TRY_AGAIN } from './routing.js';
import type { ClusterNode } from './topology.js';

const NO_SLOT = -1;
const SEVERAL_SLOTS = -2;
const CROSS_SLOT = new ErrorReply("CROSSSLOT Keys in request don't hash to the same slot");

function joinSlots(slot: number, other: number): number {
  if (slot === NO_SLOT || other === NO_SLOT) return slot === NO_SLOT ? other : slot;
  return slot === other ? slot : SEVERAL_SLOTS;
}

/** Shard channels count as keys. */
function useOf(command: Command, args: readonly Bytes[], flags: number, transaction?: Transaction): SlotUse {
  const commands = [command, ...(transaction?.commands ?? [])];
  const requests = [args, ...(transaction?.requests ?? [])];
  const keys = commands.flatMap((each, at) => each.findKeys(requests[at]).map(({ index }) => requests[at][index]));
  return {
    slot: keys.reduce((slot, key) => joinSlots(slot, slotOf(key)), NO_SLOT),
    keys,
    command,
    writes: (flags & FLAG.write) !== 0,
    hasChannels: commands.some((each) => each.flags & FLAG.pubsub && each.declaration.keys !== undefined),
  };
}

function refusalInScript({ engine }: Client, { name }: Command, cause: ErrorReply): ErrorReply {
  if (engine.compat.scriptsNameSlotFaults && cause === CROSS_SLOT) {
    return error(`Command '${name}' in script attempted to access keys that don't hash to the same slot`);
  }
  if (engine.compat.scriptsNameSlotFaults && cause === TRY_AGAIN) {
    return error(
      `Unable to execute command '${name}' in script because undeclared keys were accessed during rehashing of the slot`,
    );
  }
  return error('Script attempted to access a non local key in a cluster node');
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

/** The rules of a node of a Redis cluster. */
export class ClusterGuard implements Guard {
  readonly rank = 'cluster';
  /** The slot of the keys that the running unit declared, or else of the first that one of its scripts used. */
  private unitSlot = NO_SLOT;

  constructor(private readonly node: ClusterNode) {}

  admit(client: Client, command: Command, args: Bytes[], flags: number): ErrorReply | undefined {
    this.node.asking.noteRequest(client, command);
    const use = useOf(command, args, flags, command.name === 'exec' ? client.transaction : undefined);
    const refusal = this.route(client, use);
    if (refusal !== undefined) return refusal;
    if (!client.engine.unit.isSuspended) this.unitSlot = use.slot;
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
    // A write on a replica is left to the guard of replication.
    const use = useOf(command, args, 0);
    const refusal = this.route(client.caller!, use);
    if (refusal !== undefined) return refusalInScript(client, command, refusal);
    if (script.declaresFlags && !script.has('allow-cross-slot-keys')) {
      const joined = joinSlots(this.unitSlot, use.slot);
      if (joined === SEVERAL_SLOTS) return error('Script attempted to access keys that do not hash to the same slot');
      this.unitSlot = joined;
    }
    return refusalToRun(client, command, args);
  }

  private route(client: Client, use: SlotUse): ErrorReply | undefined {
    if (use.slot === NO_SLOT) return undefined;
    return use.slot === SEVERAL_SLOTS ? CROSS_SLOT : redirection(this.node, client, use);
  }
}

import type { Client } from '../../engine/client.js';
import { type Command, FLAG } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import type { Guard, ScriptTraits } from '../../engine/guards.js';
import { ErrorReply, error } from '../../protocol/reply.js';
import { type Bytes, bytesFromText } from '../../support/bytes.js';

const READ_ONLY = new ErrorReply("READONLY You can't write against a read only replica.");
const READ_ONLY_SCRIPT = new ErrorReply('READONLY Can not run script with write flag on readonly replica');
const TOO_FEW_REPLICAS = new ErrorReply('NOREPLICAS Not enough good replicas to write.');
const STALE = new ErrorReply("MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.");
const STALE_SCRIPT = new ErrorReply(
  "MASTERDOWN Link with MASTER is down, replica-serve-stale-data is set to 'no' and 'allow-stale' flag is not set " +
    'on the script.',
);
const STALE_IN_SCRIPT = error('Can not execute the command on a stale replica');

export const needsReplicas = ({ settings }: Engine): boolean =>
  settings['min-replicas-to-write'] > 0 && settings['min-replicas-max-lag'] > 0;

/** Refuses what the instance's role forbids. It is on the dispatch path only while there is something to refuse. */
export class ReplicationGuard implements Guard {
  readonly rank = 'replication';
  private writeRefusal: ErrorReply | undefined = undefined;
  private isStale = false;

  constructor(private readonly engine: Engine) {}

  updateAsPrimary(goodReplicaCount: number): void {
    const { engine } = this;
    const isShort = needsReplicas(engine) && goodReplicaCount < engine.settings['min-replicas-to-write'];
    this.update(isShort ? TOO_FEW_REPLICAS : undefined, false);
  }

  updateAsReplica(isLinked: boolean): void {
    const { settings } = this.engine;
    this.update(
      settings['replica-read-only'] ? READ_ONLY : undefined,
      !isLinked && !settings['replica-serve-stale-data'],
    );
  }

  admit(client: Client, _command: Command, _args: Bytes[], flags: number): ErrorReply | undefined {
    if (client.takesRedirects && flags & (client.isReadOnly ? FLAG.write : FLAG.write | FLAG.readonly)) {
      const primary = this.engine.settings.replicaof;
      if (primary !== undefined) return new ErrorReply(`REDIRECT ${bytesFromText(primary.host)}:${primary.port}`);
    }
    if (flags & FLAG.write && this.writeRefusal !== undefined) return this.writeRefusal;
    return this.isStale && (flags & FLAG.stale) === 0 ? STALE : undefined;
  }

  admitScript(_client: Client, script: ScriptTraits): ErrorReply | undefined {
    if (!script.declaresFlags) return this.isStale ? STALE : undefined;
    if (this.isStale && !script.has('allow-stale')) return STALE_SCRIPT;
    if (script.has('no-writes')) return undefined;
    return this.writeRefusal === READ_ONLY ? READ_ONLY_SCRIPT : this.writeRefusal;
  }

  admitScripted(_client: Client, { flags }: Command, _args: Bytes[], script: ScriptTraits): ErrorReply | undefined {
    if (this.isStale && (flags & FLAG.stale) === 0) return STALE_IN_SCRIPT;
    // A script that has begun to write is not stopped halfway.
    return flags & FLAG.write && !script.hasWritten ? this.writeRefusal : undefined;
  }

  private update(writeRefusal: ErrorReply | undefined, isStale: boolean): void {
    this.writeRefusal = writeRefusal;
    this.isStale = isStale;
    const { compat, guards, settings } = this.engine;
    const mayRedirect = compat.product === 'valkey' && settings.replicaof !== undefined;
    guards.set(this, isStale || writeRefusal !== undefined || mayRedirect);
  }
}

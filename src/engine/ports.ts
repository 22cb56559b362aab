// What commands may ask of the layers around the engine, which supply sockets and files.
import type { ConfigFile } from '../config/file.js';
import type { Address, ShutdownOption } from '../config/settings.js';
import type { Bytes } from '../support/bytes.js';
import type { ReplicationPort } from './replication.js';

/** A port is absent where there is nothing behind it, as in a browser. */
export interface Ports {
  replication?: ReplicationPort;
  /** Also absent for an instance that lives in memory. */
  persistence?: PersistencePort;
  lifetime?: LifetimePort;
  sockets?: SocketsPort;
  /** For MIGRATE: sends the requests to another server. It never rejects. */
  exchange?: (target: Address, requests: readonly Bytes[][], timeoutMs: number) => Promise<Exchange>;
  configFile?: ConfigFile;
  aclFile?: AclFile;
  /** More fields for INFO. They replace built-in ones of the same name. */
  info?: Partial<Record<InfoSection, () => InfoFields>>;
}

export interface Exchange {
  readonly hasConnected: boolean;
  /** One line for each request that was answered in time. */
  readonly answers: readonly Bytes[];
}

/** The layer that keeps files. Each promise rejects with an Error that can be shown. */
export interface PersistencePort {
  readonly lastSaveAtMs: number;
  readonly isSavingInBackground: boolean;
  readonly isRewriting: boolean;
  /** Whether memory may hold writes that must be on disk first, and are not. An open barrier then promises nothing. */
  readonly isAheadOfDisk: boolean;
  /** Whether the append-only file is on, and synced as far as a client's `logMark`. */
  isSyncedTo(mark: number): boolean;
  /** Call these four between units, so that what they store is whole. */
  save(): Promise<void>;
  saveInBackground(): void;
  rewriteInBackground(): void;
  /** Keeps the RDB file from bringing the flushed keys back. */
  afterFlushAll(): void;
  /** For a change of the data that no effect describes: the files start over from its result. */
  replacingData<Result>(replace: () => Promise<Result>): Promise<Result>;
  /** Replace the data by what the RDB file, or the append-only file, holds. */
  reloadRdb(savesFirst: boolean): Promise<void>;
  reloadAof(): Promise<void>;
}

export interface LifetimePort {
  readonly startedAtMs: number;
  /** Rejects, and goes on serving, if the data cannot be stored. */
  shutdown(options: readonly ShutdownOption[]): Promise<void>;
  /** Gives false if no shutdown is waiting for replicas. */
  abortShutdown(): boolean;
}

/** Applies the settings that concern sockets. That takes time, so CONFIG SET waits for it. */
export interface SocketsPort {
  /** The first TCP port that is listened on, or 0. */
  readonly port: number;
  /** Rejects with the reason. It is then called again, with the old values back in place. */
  applySettings(): Promise<void>;
}

/** The file that `aclfile` names. Each method throws an Error that says why it failed. */
export interface AclFile {
  read(): Bytes;
  /** Leaves the old content or the new, whatever happens. */
  replace(content: Bytes): void;
}

export type InfoSection =
  | 'server'
  | 'clients'
  | 'memory'
  | 'persistence'
  | 'threads'
  | 'stats'
  | 'replication'
  | 'cpu'
  | 'hotkeys'
  | 'modules'
  | 'commandstats'
  | 'errorstats'
  | 'latencystats'
  | 'cluster'
  | 'keyspace'
  | 'keysizes';

/** A boolean is shown as 1 or 0, and a field that is undefined is left out. */
export type InfoFields = Record<string, Bytes | number | bigint | boolean | undefined>;

import type { ShutdownOption } from '../config/settings.js';
import { Feature } from './feature.js';

/** What commands may ask of the layer that keeps files. Each promise rejects with an Error that can be shown. */
export interface PersistencePort {
  readonly lastSaveAtMs: number;
  readonly isSavingInBackground: boolean;
  readonly isRewriting: boolean;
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

/** Undefined for an instance that lives in memory. */
export const PERSISTENCE = new Feature<PersistencePort | undefined>(() => undefined);

export interface LifetimePort {
  readonly startedAtMs: number;
  /** Rejects, and goes on serving, if the data cannot be stored. */
  shutdown(options: readonly ShutdownOption[]): Promise<void>;
  /** Gives false if no shutdown is waiting for replicas. */
  abortShutdown(): boolean;
}

/** Undefined where nothing owns the engine that could end it. */
export const LIFETIME = new Feature<LifetimePort | undefined>(() => undefined);

/** Replication installs this while it has replicas: it resolves once they have acknowledged every write. */
export const REPLICAS_CAUGHT_UP = new Feature<(() => Promise<void>) | undefined>(() => undefined);

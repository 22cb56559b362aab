/** Why an EXEC ran nothing. A field is null where it does not apply, or the connection's ACL forbids it. */
export interface AbortReason {
  cause: 'write' | 'expiry' | 'eviction' | 'flush' | 'queueing-error' | 'condition' | 'runtime-error';
  key: string | null;
  db: number | null;
  command: string | null;
  clientId: number | null;
  clientName: string | null;
  clientAddress: string | null;
  /** The SHA-1 or function name of the script that wrote the key. */
  script: string | null;
  watchedMs: number | null;
}

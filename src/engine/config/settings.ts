import { MAX_BYTES_LENGTH } from '../../support/bytes.js';

export interface OutputLimit {
  /** 0 means no limit. */
  readonly hardBytes: number;
  readonly softBytes: number;
  readonly softSeconds: number;
}

/** The value of each setting, under its name in redis.conf. */
export interface Settings {
  port: number;
  bind: readonly string[];
  unixsocket: string;
  unixsocketperm: number;
  'tcp-backlog': number;
  'tcp-keepalive': number;
  timeout: number;
  maxclients: number;
  databases: number;
  loglevel: 'debug' | 'verbose' | 'notice' | 'warning';
  'enable-debug-command': 'no' | 'yes' | 'local';
  'busy-reply-threshold': number;
  'proto-max-bulk-len': number;
  'client-query-buffer-limit': number;
  'client-output-buffer-limit': Readonly<Record<'normal' | 'replica' | 'pubsub', OutputLimit>>;
}

const MB = 1024 * 1024;

export const defaultSettings = (): Settings => ({
  port: 6379,
  bind: ['127.0.0.1', '-::1'],
  unixsocket: '',
  unixsocketperm: 0,
  'tcp-backlog': 511,
  'tcp-keepalive': 300,
  timeout: 0,
  maxclients: 10_000,
  databases: 16,
  loglevel: 'notice',
  'enable-debug-command': 'no',
  'busy-reply-threshold': 5000,
  'proto-max-bulk-len': MAX_BYTES_LENGTH,
  'client-query-buffer-limit': 1024 * MB,
  'client-output-buffer-limit': {
    normal: { hardBytes: 0, softBytes: 0, softSeconds: 0 },
    replica: { hardBytes: 256 * MB, softBytes: 64 * MB, softSeconds: 60 },
    pubsub: { hardBytes: 32 * MB, softBytes: 8 * MB, softSeconds: 60 },
  },
});

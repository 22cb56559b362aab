import { AsyncLocalStorage, createHook } from 'node:async_hooks';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import timers from 'node:timers';
import { LocalHttp } from './local-http.js';
import { Turns } from './turns.js';
import { VirtualTimer } from './virtual-timer.js';
import { followedSockets } from './wire.js';

// Taken now, in case a test runner fakes it later.
const { clearImmediate } = timers;
const NEW_SOCKETS = 'net.client.socket';
const FILE_OR_DNS_RESOURCE = /^(FSREQ|FILEHANDLECLOSEREQ|GETADDRINFOREQ)/;
const FILE_OR_DNS_REQUEST = /^(FSReq|CloseReq|GetAddrInfoReq)/;
/** In a stack: a timer that Node's HTTP client or server keeps for all its requests. */
const HTTP_PLUMBING = /set(?:Timeout|Interval) .*\n.*(?:undici|node:_http)/;
/** Code that reads the clock this often in one moment is waiting for it to move. */
const READS_THAT_TAKE_TIME = 10_000;
const RESP_REQUEST = /^\*\d+\r\n/;
const RESP_HEAD_BYTES = 16;

type Immediate = NodeJS.Immediate & { _destroyed: boolean };

/** What one actor has set going, however deep inside a library: timers, immediates, sockets and file requests. */
export class Activity {
  /** The actor's own time. It runs ahead of the server's while the actor sleeps. */
  nowMs = 0;
  hasVirtualTime = false;
  /** Whether `Date` gives `nowMs`, and how often it has since this was last cleared. */
  hasVirtualDate = false;
  dateReadCount = 0;
  isAbandoned = false;
  /** Those that are still connecting, and those that lead to other servers. */
  readonly otherSockets = new Set<Socket>();
  /** The sockets that it has written to, whoever opened them, each with whether it wrote a Redis command. */
  readonly written = new Map<Socket, boolean>();
  private timers: VirtualTimer[] = [];
  private immediates: Immediate[] = [];
  private mayAwaitRequest = false;

  /** Whether something will go on by itself in a moment. */
  get isBusy(): boolean {
    for (const socket of this.otherSockets) if (socket.connecting || socket.destroyed) return true;
    if (this.immediates.length > 0) this.immediates = this.immediates.filter((immediate) => !immediate._destroyed);
    this.mayAwaitRequest &&= process.getActiveResourcesInfo().some((type) => FILE_OR_DNS_REQUEST.test(type));
    return this.immediates.length > 0 || this.mayAwaitRequest;
  }

  /** The open ones whose other end is not followed. */
  get outsideSockets(): Socket[] {
    return [...this.otherSockets].filter((socket) => !followedSockets.has(socket));
  }

  /** What it has written to servers that are not followed. */
  get outsideTalk(): 'redis' | 'other' | undefined {
    const outside = [...this.written].filter(([socket]) => !followedSockets.has(socket));
    if (outside.length === 0) return undefined;
    return outside.some(([, isRedis]) => isRedis) ? 'redis' : 'other';
  }

  noteWrite(socket: Socket, chunk: string | Uint8Array): void {
    // Not the standard streams, nor a server's answer.
    if (this.written.has(socket) || !this.hasVirtualTime || (socket as { server?: unknown }).server) return;
    if (socket.remotePort === undefined && !socket.connecting) return;
    this.written.set(socket, RESP_REQUEST.test(Buffer.from(chunk.slice(0, RESP_HEAD_BYTES)).toString('latin1')));
  }

  noteSocket(socket: Socket): void {
    this.otherSockets.add(socket);
    socket.once('close', () => this.otherSockets.delete(socket));
  }

  readDate(): number | undefined {
    if (!this.hasVirtualDate) return undefined;
    if (++this.dateReadCount > READS_THAT_TAKE_TIME) this.nowMs++;
    return this.nowMs;
  }

  /** Earliest first. */
  liveTimers(): VirtualTimer[] {
    if (this.timers.length > 0) {
      this.timers = this.timers.filter((timer) => timer.isLive).sort((first, second) => first.dueMs - second.dueMs);
    }
    return this.timers;
  }

  /** Stops what is still going, so that an actor that never ends does not keep the process alive. */
  end(): void {
    for (const immediate of this.immediates.splice(0)) clearImmediate(immediate);
    for (const timer of this.timers.splice(0)) timer.release();
  }

  noteResource(type: string, resource: object): void {
    if (type === 'Immediate') this.immediates.push(resource as Immediate);
    else if (type === 'Timeout') {
      const timer = resource as NodeJS.Timeout;
      // Only Node's own socket timeouts are born without a reference.
      if (!this.hasVirtualTime || !timer.hasRef() || HTTP_PLUMBING.test(new Error().stack!)) return;
      this.timers.push(new VirtualTimer(timer, this.nowMs));
    } else if (FILE_OR_DNS_RESOURCE.test(type)) this.mayAwaitRequest = true;
  }
}

/** Tells each `Activity` of what is started on its behalf. It ends with `close`. */
export class ActivityTracker {
  private readonly current = new AsyncLocalStorage<Activity>();
  readonly turns = new Turns();
  private readonly http = new LocalHttp(() => this.current.enterWith(this.requester()));
  private readonly hook = createHook({
    before: (id: number): void => this.turns.noteContinued(id),
    init: (id: number, type: string, _trigger: number, resource: object): void => {
      this.turns.lastAsyncId = id;
      if (type !== 'PROMISE' && type !== 'TickObject') this.current.getStore()?.noteResource(type, resource);
    },
  });

  constructor(
    private readonly onConnected: (socket: Socket, activity: Activity | undefined) => void,
    /** On whose behalf an HTTP request that arrives now is served. */
    private readonly requester: () => Activity,
  ) {
    this.hook.enable();
    subscribe(NEW_SOCKETS, this.noteSocket);
  }

  /** That of the code that is running. */
  get activity(): Activity | undefined {
    return this.current.getStore();
  }

  get isQuiet(): boolean {
    return this.http.isQuiet;
  }

  run<Result>(activity: Activity, work: () => Result): Result {
    return this.current.run(activity, work);
  }

  close(): void {
    this.hook.disable();
    this.http.close();
    this.current.disable();
    unsubscribe(NEW_SOCKETS, this.noteSocket);
  }

  private readonly noteSocket = (message: unknown): void => {
    const { socket } = message as { socket: Socket };
    const activity = this.current.getStore();
    activity?.noteSocket(socket);
    socket.once('connect', () => {
      this.http.noteClientEnd(socket);
      this.onConnected(socket, activity);
    });
  };
}

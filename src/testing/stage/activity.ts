import { AsyncLocalStorage, createHook } from 'node:async_hooks';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import timers from 'node:timers';
import { VirtualTimer } from './virtual-timer.js';

// Taken now, in case a test runner fakes it later.
const { clearImmediate } = timers;
const NEW_SOCKETS = 'net.client.socket';
const FILE_OR_DNS_RESOURCE = /^(FSREQ|FILEHANDLECLOSEREQ|GETADDRINFOREQ)/;
const FILE_OR_DNS_REQUEST = /^(FSReq|CloseReq|GetAddrInfoReq)/;

type Immediate = NodeJS.Immediate & { _destroyed: boolean };

/** What one actor has set going, however deep inside a library: timers, immediates, sockets and file requests. */
export class Activity {
  /** The actor's own time. It runs ahead of the server's while the actor sleeps. */
  nowMs = 0;
  hasVirtualTime = false;
  /** Those that are still connecting, and those that lead to other servers. */
  readonly otherSockets = new Set<Socket>();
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
      if (this.hasVirtualTime && timer.hasRef()) this.timers.push(new VirtualTimer(timer, this.nowMs));
    } else if (FILE_OR_DNS_RESOURCE.test(type)) this.mayAwaitRequest = true;
  }
}

/** Tells each `Activity` of what is started on its behalf. It patches nothing, and ends with `close`. */
export class ActivityTracker {
  private readonly current = new AsyncLocalStorage<Activity>();
  private readonly hook = createHook({
    init: (_id: number, type: string, _trigger: number, resource: object): void => {
      if (type !== 'PROMISE' && type !== 'TickObject') this.current.getStore()?.noteResource(type, resource);
    },
  });

  constructor(private readonly onConnected: (socket: Socket, activity: Activity | undefined) => void) {
    this.hook.enable();
    subscribe(NEW_SOCKETS, this.noteSocket);
  }

  run<Result>(activity: Activity, work: () => Result): Result {
    return this.current.run(activity, work);
  }

  close(): void {
    this.hook.disable();
    this.current.disable();
    unsubscribe(NEW_SOCKETS, this.noteSocket);
  }

  private readonly noteSocket = (message: unknown): void => {
    const { socket } = message as { socket: Socket };
    const activity = this.current.getStore();
    activity?.otherSockets.add(socket);
    socket.once('connect', () => this.onConnected(socket, activity));
    socket.once('close', () => activity?.otherSockets.delete(socket));
  };
}

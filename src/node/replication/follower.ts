import type { Address } from '../../config/settings.js';
import type { Engine } from '../../engine/engine.js';
import type { Cancel } from '../../engine/platform.js';
import { ignore, reasonOf } from '../../support/async.js';
import type { Bytes } from '../../support/bytes.js';
import type { Dataset } from '../persistence/dataset.js';
import { whenIdle } from '../persistence/waiting.js';
import { BackOff } from './back-off.js';
import { shakeHands } from './handshake.js';
import { dbIndexOfAux, type History } from './history.js';
import { PrimaryLink } from './primary-link.js';
import { PrimarySocket, sourceAddressOf } from './primary-socket.js';
import type { Replicas } from './replicas.js';
import { Transfer } from './transfer.js';

const RETRY_AFTER_FAILURE_MS = 1000;
const RETRY_AFTER_LOSS_MS = 50;
const MAX_REASON_LENGTH = 500;

/** As ROLE names them. `connect` is the pause between two attempts. */
type LinkState = 'connect' | 'connecting' | 'handshake' | 'sync' | 'connected';

/** What a follower shares with the rest of the instance's replication. */
export interface FollowerHost {
  readonly engine: Engine;
  readonly dataset: Dataset;
  readonly history: History;
  readonly replicas: Replicas;
  /** The link has come up or gone down. */
  updateGuard(): void;
}

/** Keeps this instance a copy of one primary, over as many connections as it takes. */
export class Follower {
  state: LinkState = 'connect';
  socket: PrimarySocket | undefined = undefined;
  transfer: Transfer | undefined = undefined;
  link: PrimaryLink | undefined = undefined;
  /** Undefined if the link was never up. */
  lostAtMs: number | undefined = undefined;
  /** Why the last attempt ended, as one line. Empty while the link is up. */
  lastFailure = '';
  /** Resolves after `stop`, once it no longer touches the data. */
  readonly stopped: Promise<void>;
  private readonly engine: Engine;
  private isStopped = false;
  private isLoading = false;
  private endPause: Cancel = ignore;
  private linkedAtMs = 0;
  /** The history ends just before a unit that was refused. */
  private isStuck = false;
  private readonly backOff = new BackOff();

  constructor(
    private readonly host: FollowerHost,
    readonly address: Address,
    predecessorStopped: Promise<void>,
  ) {
    this.engine = host.engine;
    this.stopped = predecessorStopped.then(() => this.run());
  }

  private get name(): string {
    return `${this.address.host}:${this.address.port}`;
  }

  stop(): void {
    this.isStopped = true;
    this.endPause();
    this.hangUp();
  }

  /** Once a second. */
  beat(): void {
    this.socket?.checkTimeout();
    if (this.isLoading) this.socket?.keepAlive();
    else this.link?.acknowledge();
  }

  private async run(): Promise<void> {
    while (!this.isStopped) {
      const reason = await this.attempt().catch(reasonOf);
      const wasConnected = this.state === 'connected';
      if (wasConnected) this.backOff.noteLinkLasted(this.engine.platform.monotonicMs() - this.linkedAtMs);
      this.isStuck ||= this.link?.hasRefused === true;
      const backsOff = this.state === 'sync' || this.link?.hasRefused;
      this.hangUp();
      this.socket = this.transfer = this.link = undefined;
      this.isLoading = false;
      if (this.isStopped) return;
      this.noteFailure(reason.slice(0, MAX_REASON_LENGTH).replace(/\p{Cc}/gu, ' '), wasConnected);
      const usualDelayMs = wasConnected ? RETRY_AFTER_LOSS_MS : RETRY_AFTER_FAILURE_MS;
      await this.pause(backsOff ? this.backOff.nextDelayMs() : usualDelayMs);
    }
  }

  private async attempt(): Promise<never> {
    const { engine, history, replicas } = this.host;
    this.state = 'connecting';
    const source = await sourceAddressOf(engine);
    if (this.isStopped) throw new Error('it is no longer the primary');
    const socket = new PrimarySocket(engine, this.address, source);
    this.socket = socket;
    await socket.connected();
    this.state = 'handshake';
    // A script that an old primary sent may still be running, and will move the offset.
    await whenIdle(engine, ignore);
    const agreement = await shakeHands(engine, socket, history);
    socket.assertOpen();
    if (agreement.kind === 'full') await this.copyAll(socket, agreement.id, agreement.offset);
    else if (agreement.id !== history.id) {
      history.branch(agreement.id);
      replicas.dropAll('it must learn the new replication id');
    }
    this.link = new PrimaryLink(engine, socket, history, replicas);
    // The refused unit comes again first. Until it is applied, neither clients nor Sentinel may take the link for up.
    if (this.isStuck && agreement.kind === 'partial') this.link.onProgress = () => this.noteLinked('partial');
    else this.noteLinked(agreement.kind);
    return this.link.run();
  }

  private noteLinked(syncKind: string): void {
    const { engine, history } = this.host;
    engine.log('notice', `Following ${this.name} from offset ${history.offset}, after a ${syncKind} sync.`);
    this.state = 'connected';
    this.linkedAtMs = engine.platform.monotonicMs();
    this.lastFailure = '';
    this.isStuck = false;
    this.host.updateGuard();
  }

  /** The data and its history stay as they are until the whole snapshot has come, and was found readable. */
  private async copyAll(socket: PrimarySocket, id: Bytes, offset: number): Promise<void> {
    const { engine, dataset, history, replicas } = this.host;
    const transfer = new Transfer(engine, socket);
    this.state = 'sync';
    this.transfer = transfer;
    await transfer.receive();
    this.isLoading = true;
    if (holdsData(dataset)) await transfer.check(dataset.libraries.emptyCopy()).catch(refuseSnapshot);
    socket.assertOpen();
    replicas.dropAll('this instance is loading other data');
    history.forget();
    const { aux } = await dataset.loadFullSync(transfer).catch(refuseSnapshot);
    this.isLoading = false;
    this.transfer = undefined;
    socket.assertOpen();
    history.startAt({ id, offset, dbIndex: dbIndexOfAux(aux) });
  }

  private hangUp(): void {
    this.link?.close();
    this.socket?.close('the connection was closed on this side');
  }

  private noteFailure(reason: string, wasConnected: boolean): void {
    const { engine } = this;
    this.state = 'connect';
    if (wasConnected) this.lostAtMs = engine.platform.monotonicMs();
    this.host.updateGuard();
    if (reason === this.lastFailure) return;
    this.lastFailure = reason;
    engine.log(
      'warning',
      `${wasConnected ? 'Stopped following' : 'Cannot follow'} the primary at ${this.name}: ${reason}. Trying again.`,
    );
  }

  /** Like the connection itself, the pause keeps the process alive until the instance is closed. */
  private pause(delayMs: number): Promise<void> {
    return new Promise((resolve) => {
      const cancel = this.engine.platform.setTimer(resolve, delayMs, true);
      this.endPause = () => {
        cancel();
        resolve();
      };
    });
  }
}

const holdsData = ({ engine, libraries }: Dataset): boolean =>
  engine.store.databases.some((db) => db.keys.size > 0) || libraries.functionCount > 0;

function refuseSnapshot(thrown: unknown): never {
  throw new Error(`its snapshot cannot be loaded: ${reasonOf(thrown)}`);
}

import { Socket } from 'node:net';
import { LocalLink } from '../../embedded/local-link.js';
import type { Activity } from './activity.js';
import { type Call, ClientHooks } from './client-hooks.js';
import type { ClientOwner } from './client-owner.js';
import { Gate } from './gate.js';
import { patch } from './patch.js';
import type { Stage } from './stage.js';

const OUTSIDE_ACTORS = 'Code outside every actor sent commands. Its timers and its clock were not controlled.';
const GATHERED = 'A client with enableAutoPipelining orders its callers itself. Other orders were not tried.';

/** Sees each request that an actor makes of a client library: it sends it through the gate, or notes that it escapes. */
export class Traffic {
  /** There is one while the actors run. */
  gate: Gate | undefined = undefined;
  /** What an actor sent past the schedule, in words. */
  escape: string | undefined = undefined;
  readonly hooks = new ClientHooks((call) => this.intercept(call));
  private readonly users = new WeakMap<object, ClientOwner>();
  private readonly undo: (() => void)[];

  constructor(
    private readonly stage: Stage,
    private readonly currentActivity: () => Activity | undefined,
  ) {
    const noteEmbedded = (name: string): void => {
      const actor = this.gate && this.actorOf(currentActivity());
      if (actor) this.noteEscape(actor, name.toUpperCase(), 'on an embedded connection');
    };
    const undoEmbedded = patch(
      LocalLink.prototype,
      'call',
      (inner) =>
        function (this: LocalLink, args, decode) {
          noteEmbedded(args[0]);
          return inner.call(this, args, decode) as never;
        },
    );
    const undoSockets = patch(
      Socket.prototype,
      'write',
      (inner) =>
        function (this: Socket, ...args: unknown[]) {
          currentActivity()?.noteWrite(this, args[0] as string);
          return Reflect.apply(inner, this, args);
        },
    );
    this.undo = [undoEmbedded, undoSockets];
  }

  /** Also finds the commands that escaped through a library that has no hooks. */
  end(): void {
    this.gate = undefined;
    const culprit = this.stage.actors.find(({ activity }) => activity.outsideTalk === 'redis');
    if (culprit) this.noteEscape(culprit, 'a command', 'to another server');
  }

  begin(): Gate {
    this.escape = undefined;
    this.gate = new Gate();
    return this.gate;
  }

  close(): void {
    this.hooks.close();
    for (const undo of this.undo) undo();
  }

  private actorOf(activity: Activity | undefined): ClientOwner | undefined {
    return this.stage.actors.find((owner) => owner.activity === activity);
  }

  private intercept(call: Call): boolean {
    const { stage, gate } = this;
    const activity = this.currentActivity();
    // It is left over from a schedule that has ended, and must not disturb this one.
    if (activity?.isAbandoned && stage.isSharing) return true;
    const destination = call.destination();
    const caller = this.actorOf(activity);
    if (gate === undefined) {
      if (destination && activity === stage.host.activity) this.users.set(call.client, stage.host);
      return false;
    }
    // An event handler of a shared connection runs outside every actor.
    const actor = caller ?? (stage.isSharing && destination && stage.serves(destination) ? stage.mover : undefined);
    if (actor === undefined) return false;
    if ((this.users.get(call.client) ?? actor) !== actor) stage.share();
    this.users.set(call.client, actor);
    if (caller === undefined) stage.limits.add(OUTSIDE_ACTORS);
    if (call.isGathered) stage.limits.add(GATHERED);
    const inspect = (): void => {
      const known = call.destination();
      if (known && !stage.serves(known)) this.noteEscape(actor, call.args[0].toUpperCase(), 'to another server');
    };
    inspect();
    const send: Call['send'] = (onAnswered) =>
      call.send(() => {
        // A client that is still connecting shows only now where it leads.
        if (destination === undefined) inspect();
        onAnswered();
      });
    gate.take({ ...call, send }, actor.index, stage.turns.current, stage.isSharing);
    return true;
  }

  private noteEscape({ name }: ClientOwner, command: string, where: string): void {
    this.escape ??=
      `${name} sent ${command} ${where}, so its order cannot be chosen. ` +
      'Use ioredis or node-redis, connected to the URL that connect gets or to the instance given as `on`.';
  }
}

import { type Handler, isPending, type Outcome } from '../../engine/command.js';
import { NO_ROOM } from '../../engine/room.js';

/** For a command that learns the size of its result only as it writes: if that does not fit, its writes are undone. */
export const wholly =
  (run: Handler): Handler =>
  (client, args) => {
    const { unit, dispatcher } = client.engine;
    let outcome: Outcome;
    unit.enter(client);
    try {
      outcome = run(client, args);
    } catch (thrown) {
      outcome = dispatcher.replyToThrown(thrown);
    }
    if (unit.leave(client, isPending(outcome) ? null : outcome) || isPending(outcome)) return outcome;
    client.writeReport = 0;
    return NO_ROOM;
  };

import type { Effect } from '../../engine/effects.js';
import { raw } from '../../protocol/reply.js';
import { ReplyWriter } from '../../protocol/reply-writer.js';
import type { Bytes } from '../../support/bytes.js';

const MULTI = raw('*1\r\n$5\r\nMULTI\r\n');
const EXEC = raw('*1\r\n$4\r\nEXEC\r\n');
const NO_DATABASE = -1;

/** Turns commits into the stream of commands that an append-only file holds and a replica receives. */
export class EffectEncoder {
  /** Holds what was encoded, until it is taken. */
  readonly output = new ReplyWriter();
  /** MULTI goes before the SELECT that a transaction starts with. */
  selectsInsideMulti = false;
  private dbIndex = NO_DATABASE;

  /** `target` is `TO_AOF` or `TO_REPLICAS`. `beforeSelect` is called before a unit that starts with SELECT. */
  constructor(
    private readonly target: number,
    private readonly beforeSelect?: () => void,
  ) {}

  /** Makes the next effect start with SELECT, for a reader that starts there. */
  forgetDatabase(): void {
    this.dbIndex = NO_DATABASE;
  }

  /** Gives false if none of the effects is for the target. */
  encode(effects: Iterable<Effect>): boolean {
    const { output, target } = this;
    let count = 0;
    for (const { targets } of effects) if (targets & target && ++count > 1) break;
    let opensTransaction = count > 1;
    if (opensTransaction && this.selectsInsideMulti) {
      output.write(MULTI, 2);
      opensTransaction = false;
    }
    for (const { dbIndex, args, targets } of effects) {
      if ((targets & target) === 0) continue;
      if (dbIndex !== this.dbIndex) {
        if (opensTransaction || count === 1) this.beforeSelect?.();
        output.write(['SELECT', `${dbIndex}`], 2);
        this.dbIndex = dbIndex;
      }
      if (opensTransaction) output.write(MULTI, 2);
      opensTransaction = false;
      output.write(args as Bytes[], 2);
    }
    if (count > 1) output.write(EXEC, 2);
    return count > 0;
  }
}

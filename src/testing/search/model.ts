import { areSameChoices, type Choice } from './step.js';
import { type Effect, UNCHANGED } from './witness.js';

/** A key, or the script cache. The sets of actors have a bit for each. */
interface Cell {
  readonly index: number;
  users: number;
  writers: number;
}

/** What a choice does wherever the cells that it uses hold these contents. */
interface Rule {
  readonly choiceId: string;
  readonly needs: readonly (readonly [Cell, content: number])[];
  /** Whether its actor's watch was broken, if it uses a watched key. */
  readonly wasBroken: boolean | undefined;
  readonly writes: readonly (readonly [Cell, content: number])[];
  readonly touched: readonly string[];
  /** What its actor sees of it. */
  readonly sight: number;
}

/** A place in an actor's code, with its variables. A failed WATCH attempt leads back to the place where it began. */
interface Position {
  readonly id: number;
  readonly choices: readonly Choice[];
  readonly watching: readonly string[];
  /** Where the present watch began, if the actor has only read since. */
  readonly attemptStart: Position | undefined;
  readonly rules: Rule[];
  readonly next: Map<number, Position>;
  outcome?: { value: unknown };
}

/** All that one actor has seen so far. It exists only once the real actor has been through it. */
interface History {
  readonly id: number;
  readonly position: Position;
  readonly hasRetried: boolean;
  readonly next: Map<number, History>;
}

/** The number of each cell's content, by the cell's index. */
interface Data {
  readonly id: number;
  readonly contents: readonly number[];
}

export type AreEqual = (first: unknown, second: unknown) => boolean;

export interface State {
  readonly histories: readonly History[];
  readonly data: Data;
  /** A bit for each actor whose watch is broken. */
  readonly broken: number;
}

/** A real run contradicts the model. `isFromRetry` if the cause may be that an actor remembers its failed attempts. */
export class Mismatch extends Error {
  constructor(readonly isFromRetry = false) {
    super('The run does not fit the model');
  }
}

const isContended = ({ users, writers }: Cell): boolean => writers !== 0 && (users & (users - 1)) !== 0;
const isBroken = ({ broken }: State, actor: number): boolean => (broken & (1 << actor)) !== 0;
const choicesOf = (choices: readonly Choice[], actor: number): Choice[] =>
  // Copies, since a choice holds on to its whole run.
  choices.flatMap(({ id, label, actor: owner }) => (owner === actor ? [{ id, label, actor }] : []));

function remember<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!known.has(key)) known.set(key, make());
  return known.get(key)!;
}

/** What real runs have shown of the actors and the server, so that other orders of the same steps need no run. */
export class Model {
  start: State | undefined = undefined;
  /** How many cells one actor writes and another uses. */
  contendedCount = 0;
  private readonly cells = new Map<string, Cell>();
  private readonly texts = new Map([[UNCHANGED, 0]]);
  private readonly datas = new Map<string, Data>();
  private readonly checked = new Set<string>();
  private idCount = 0;
  private clockMoves = false;
  private timeMatters = false;

  constructor(
    private readonly actorCount: number,
    /** Whether to suppose, until a run shows otherwise, that a failed WATCH attempt leaves no mark on its actor. */
    private readonly forgetsAttempts: boolean,
  ) {}

  /** The state at the start of a real run. */
  begin(choices: readonly Choice[]): State {
    this.start ??= {
      histories: Array.from({ length: this.actorCount }, (_, actor) =>
        this.newHistory(this.newPosition(choicesOf(choices, actor), [], undefined), false),
      ),
      data: this.dataOf([]),
      broken: 0,
    };
    return this.verified(this.start, choices);
  }

  /** Takes in a real step, after which `choices` were on offer. */
  learn(state: State, choice: Choice, effect: Effect, choices: readonly Choice[]): State {
    this.clockMoves ||= effect.movesClock;
    this.timeMatters ||= effect.timeMatters;
    // A state has no clock, which is right if it stands still, or if nothing depends on it.
    if (this.clockMoves && this.timeMatters) throw new Mismatch();
    const history = state.histories[choice.actor];
    const { position } = history;
    const seen = this.ruleFrom(state, choice, effect);
    const known = this.ruleFor(state, choice);
    if (known === undefined) position.rules.push(seen);
    else if (known.sight !== seen.sight || this.dataAfter(state, known) !== this.dataAfter(state, seen)) {
      throw new Mismatch(state.histories.some(({ hasRetried }) => hasRetried));
    }
    const next = remember(position.next, seen.sight, () =>
      this.positionAfter(position, seen, effect, choicesOf(choices, choice.actor)),
    );
    remember(history.next, seen.sight, () => this.newHistory(next, history.hasRetried || next.id < position.id));
    const after = this.follow(state, choice, known ?? seen)!;
    if (after.broken !== effect.broken) throw new Mismatch();
    return this.verified(after, choices);
  }

  /** Takes in the end of a real run, with what each actor returned. */
  conclude(state: State, values: readonly unknown[], areEqual: AreEqual): void {
    for (const [actor, { position }] of state.histories.entries()) {
      position.outcome ??= { value: values[actor] };
      // Only then can several histories end in one position.
      if (this.forgetsAttempts && !areEqual(position.outcome.value, values[actor])) throw new Mismatch(true);
    }
    this.checked.add(this.endOf(state));
  }

  /** Whether a real run has ended like this, and so has been through the check. */
  isChecked(state: State): boolean {
    return this.checked.has(this.endOf(state));
  }

  ruleFor(state: State, { actor, id }: Choice): Rule | undefined {
    const { contents } = state.data;
    return state.histories[actor].position.rules.find(
      ({ choiceId, needs, wasBroken }) =>
        choiceId === id &&
        wasBroken !== !isBroken(state, actor) &&
        needs.every(([cell, content]) => (contents[cell.index] ?? 0) === content),
    );
  }

  /** Whether nothing that another actor has been seen to do bears on it. */
  isPrivate(rule: Rule): boolean {
    return rule.wasBroken === undefined && !rule.needs.some(([cell]) => isContended(cell));
  }

  /** Gives nothing if the real actor has yet to be shown this step. */
  follow(state: State, { actor }: Choice, rule: Rule): State | undefined {
    const history = state.histories[actor].next.get(rule.sight);
    if (history === undefined) return undefined;
    const histories = state.histories.with(actor, history);
    let broken = 0;
    for (let watcher = 0; watcher < histories.length; watcher++) {
      const { watching } = histories[watcher].position;
      if (watching.length === 0) continue;
      if (isBroken(state, watcher) || rule.touched.some((key) => watching.includes(key))) broken |= 1 << watcher;
    }
    return { histories, broken, data: this.dataAfter(state, rule) };
  }

  private verified(state: State, choices: readonly Choice[]): State {
    const fits = ({ position }: History, actor: number): boolean =>
      areSameChoices(position.choices, choicesOf(choices, actor));
    if (state.histories.every(fits)) return state;
    throw new Mismatch(this.forgetsAttempts);
  }

  private ruleFrom(state: State, { actor, id }: Choice, { reads, writes, touched, replies }: Effect): Rule {
    const used = [...new Set([...reads, ...writes.keys()])];
    const { watching } = state.histories[actor].position;
    const cells = used.map((name) => this.noteUse(name, actor, writes.has(name)));
    return {
      choiceId: id,
      needs: cells.map((cell) => [cell, state.data.contents[cell.index] ?? 0]),
      wasBroken: used.some((name) => watching.includes(name)) ? isBroken(state, actor) : undefined,
      writes: [...writes].map(([name, content]) => [this.cells.get(name)!, this.numberOf(content)]),
      touched,
      sight: this.numberOf(`${id} ${writes.size > 0} ${replies}`),
    };
  }

  private positionAfter(from: Position, rule: Rule, { watching }: Effect, choices: readonly Choice[]): Position {
    const onlyReads = this.forgetsAttempts && rule.writes.length === 0 && from.choices.length === 1;
    const start = onlyReads ? (from.watching.length === 0 ? from : from.attemptStart) : undefined;
    if (watching.length > 0) return this.newPosition(choices, watching, start);
    const isRetry = rule.wasBroken && start !== undefined && areSameChoices(start.choices, choices);
    return isRetry ? start : this.newPosition(choices, watching, undefined);
  }

  private noteUse(name: string, actor: number, isWrite: boolean): Cell {
    const cell = remember(this.cells, name, () => ({ index: this.cells.size, users: 0, writers: 0 }));
    const wasContended = isContended(cell);
    cell.users |= 1 << actor;
    if (isWrite) cell.writers |= 1 << actor;
    if (!wasContended && isContended(cell)) this.contendedCount++;
    return cell;
  }

  private dataAfter({ data }: State, { writes }: Rule): Data {
    if (writes.length === 0) return data;
    const contents = [...data.contents];
    for (const [{ index }, content] of writes) {
      while (contents.length < index) contents.push(0);
      contents[index] = content;
    }
    while (contents.at(-1) === 0) contents.pop();
    return this.dataOf(contents);
  }

  private dataOf(contents: number[]): Data {
    return remember(this.datas, contents.join(), () => ({ id: this.datas.size, contents }));
  }

  private numberOf(text: string): number {
    return remember(this.texts, text, () => this.texts.size);
  }

  private endOf({ histories, data }: State): string {
    return `${histories.map(({ position }) => position.id)} ${data.id}`;
  }

  private newPosition(choices: readonly Choice[], watching: readonly string[], attemptStart?: Position): Position {
    return { id: this.idCount++, choices, watching, attemptStart, rules: [], next: new Map() };
  }

  private newHistory(position: Position, hasRetried: boolean): History {
    return { id: this.idCount++, position, hasRetried, next: new Map() };
  }
}

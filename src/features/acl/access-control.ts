import type { Client } from '../../engine/client.js';
import { type Command, FLAG } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import type { Guard } from '../../engine/guards.js';
import { ErrorReply, error } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import type { DenialLog } from './denial-log.js';
import { type Denial, READ, type Selector } from './selector.js';
import { DEFAULT_USER, User } from './user.js';

const NO_AUTH = new ErrorReply('NOAUTH Authentication required.');

const QUEUED_REASONS = {
  command: 'no permission to execute the command or subcommand',
  key: 'no permission to touch the specified keys',
  channel: 'no permission to access one of the channels used as arguments',
};
const SCRIPTED_REASONS = {
  command: "can't run this command or subcommand",
  key: "can't access at least one of the keys mentioned in the command arguments",
  channel: "can't publish to the channel mentioned in the command",
};

const denialText = ({ userName }: Client, { name }: Command, reason: Denial['reason']): Bytes =>
  reason === 'command'
    ? `User ${userName} has no permissions to run the '${name}' command`
    : `No permissions to access a ${reason}`;

function passwordRules(password: Bytes): Bytes[] {
  return password === '' ? ['nopass'] : ['resetpass', `>${password}`];
}

/** The users of an instance, and the guard that holds connections to their rules. */
export class AccessControl implements Guard {
  readonly rank = 'access';
  private definedUsers: Map<Bytes, User> | undefined = undefined;
  /** Those that some request could be denied to. The others cost no check. */
  private readonly restricted = new Map<Bytes, User>();

  constructor(
    private readonly engine: Engine,
    readonly log: DenialLog,
    private readonly subscriptionsOf: (client: Client) => { name: Bytes; isPattern: boolean }[],
  ) {}

  /** The default user's rules take long to apply, and most instances never need them. */
  private get users(): Map<Bytes, User> {
    this.definedUsers ??= new Map([[DEFAULT_USER, this.newDefaultUser()]]);
    return this.definedUsers;
  }

  /** Sorted by name. */
  get all(): User[] {
    return [...this.users.values()].sort((first, second) => (first.name < second.name ? -1 : 1));
  }

  get defaultUser(): User {
    return this.users.get(DEFAULT_USER)!;
  }

  /** One line for each user, as ACL LIST, the ACL file and the config file have them. */
  describeAll(): Bytes[] {
    return this.all.map((user) => user.describe());
  }

  named(name: Bytes): User | undefined {
    return this.users.get(name);
  }

  /** Adds or replaces a user, and closes its connections that listen to a channel which it has lost. */
  put(user: User): void {
    this.register(user);
    this.refresh();
    this.closeClients((client) => client.userName === user.name && !this.keepsSubscriptions(client, user));
  }

  delete(name: Bytes): boolean {
    if (!this.users.delete(name)) return false;
    this.closeClients((client) => client.userName === name);
    // The user may be deleting itself, and the rest of its transaction must still be held to its rules.
    this.engine.unit.onEnd(() => {
      if (!this.users.has(name)) this.restricted.delete(name);
      this.refresh();
    });
    return true;
  }

  /** Unless `users` has a default user, that one may do everything, with `requirepass` as its password. */
  replaceAll(users: readonly User[]): void {
    for (const name of [...this.users.keys()]) if (name !== DEFAULT_USER) this.delete(name);
    this.register(this.newDefaultUser());
    for (const user of users) this.register(user);
    this.put(this.defaultUser);
  }

  followRequirepass(): void {
    for (const rule of passwordRules(this.engine.settings.requirepass)) this.defaultUser.apply(rule);
    this.refresh();
  }

  logInAsDefault(client: Client): void {
    client.userName = DEFAULT_USER;
    client.isAuthenticated = !this.engine.requiresAuth;
  }

  /** A failure leaves the client as it was, and is logged under `commandName`. */
  logIn(client: Client, userName: Bytes, password: Bytes, commandName: Bytes): boolean {
    // An unknown name takes as long as a wrong password.
    const user = this.users.get(userName) ?? new User(this.engine, userName);
    if (!user.acceptsPassword(password)) {
      this.log.add(client, 'auth', commandName, userName);
      return false;
    }
    client.userName = user.name;
    client.isAuthenticated = true;
    return true;
  }

  // For commands that reach further than their arguments show. These four log nothing.

  /** The whole request: its command, keys and channels. */
  mayRun(client: Client, command: Command, args: readonly Bytes[]): boolean {
    return this.anySelector(client, (selector) => selector.denialOf(command, args) === undefined);
  }

  /** The command itself, whatever its keys. */
  mayUseCommand(client: Client, command: Command): boolean {
    return this.anySelector(client, (selector) => selector.allowsCommand(command, undefined));
  }

  mayReadKey(client: Client, key: Bytes): boolean {
    return this.anySelector(client, (selector) => selector.allowsKey(key, READ));
  }

  /** Whether the running command, with these arguments, may also read keys that it does not name. */
  mayReadAllKeys(client: Client, args: readonly Bytes[]): boolean {
    return this.anySelector(client, (selector) => selector.readsAllKeys && !selector.denialOf(client.command!, args));
  }

  admit(client: Client, command: Command, args: Bytes[]): ErrorReply | undefined {
    if (!client.isAuthenticated && this.engine.requiresAuth && (command.flags & FLAG.no_auth) === 0) return NO_AUTH;
    const reason = this.check(client, command, args);
    if (reason === undefined) return undefined;
    if (this.engine.compat.laterAcl) return new ErrorReply(`NOPERM ${denialText(client, command, reason)}`);
    const action =
      reason === 'command' ? `run the '${command.name}' command` : `access one of the ${reason}s used as arguments`;
    return new ErrorReply(`NOPERM this user has no permissions to ${action}`);
  }

  admitQueued(client: Client, command: Command, args: Bytes[]): ErrorReply | undefined {
    const reason = this.check(client, command, args);
    if (reason === undefined) return undefined;
    return new ErrorReply(
      'NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. ' +
        `This command is no longer allowed for the following reason: ${QUEUED_REASONS[reason]}`,
    );
  }

  admitScripted(client: Client, command: Command, args: Bytes[]): ErrorReply | undefined {
    const reason = this.check(client, command, args);
    if (reason && this.engine.compat.laterAcl)
      return error(`ACL failure in script: ${denialText(client, command, reason)}`);
    return reason && error(`The user executing the script ${SCRIPTED_REASONS[reason]}`);
  }

  private anySelector(client: Client, allows: (selector: Selector) => boolean): boolean {
    return (
      (client.caller ?? client).isTrusted || (this.restricted.get(client.userName)?.selectors.some(allows) ?? true)
    );
  }

  private check(client: Client, command: Command, args: Bytes[]): Denial['reason'] | undefined {
    const denial = this.restricted.get(client.userName)?.denialOf(command, args);
    if (denial === undefined) return undefined;
    const { reason, index } = denial;
    this.log.add(client, reason, reason === 'command' ? command.name : args[index], client.userName);
    return reason;
  }

  private newDefaultUser(): User {
    const user = new User(this.engine, DEFAULT_USER);
    for (const rule of ['on', '~*', '&*', '+@all', ...passwordRules(this.engine.settings.requirepass)])
      user.apply(rule);
    return user;
  }

  private register(user: User): void {
    this.users.set(user.name, user);
    if (user.selectors.some((selector) => selector.isUnrestricted)) this.restricted.delete(user.name);
    else this.restricted.set(user.name, user);
  }

  private refresh(): void {
    const { engine, defaultUser } = this;
    engine.requiresAuth = !(defaultUser.isEnabled && defaultUser.takesAnyPassword);
    engine.guards.set(this, engine.requiresAuth || this.restricted.size > 0);
  }

  private keepsSubscriptions(client: Client, user: User): boolean {
    return this.subscriptionsOf(client).every(({ name, isPattern }) =>
      user.selectors.some((selector) => selector.allowsChannel(name, isPattern)),
    );
  }

  private closeClients(isChosen: (client: Client) => boolean): void {
    for (const client of [...this.engine.clients.values()]) if (isChosen(client)) client.link.close();
  }
}

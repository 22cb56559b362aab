/** The exit code of a subcommand that found something: a race, an error in a script, a failed run. */
export const EXIT_FINDING = 1;
export const EXIT_WRONG_CALL = 2;

/** Thrown for a wrong call. Its message is shown with the subcommand's usage, and the exit code is 2. */
export class UsageError extends Error {}

/** Takes the words after the subcommand's name, and gives the exit code. `entry` is the file of the command itself. */
type RunSubcommand = (argv: string[], entry: URL) => Promise<number>;

export interface Subcommand {
  /** What follows its name. */
  readonly usage: string;
  /** Its line in --help. */
  readonly summary: string;
  /** Only the subcommand that is called is loaded. */
  readonly load: () => Promise<RunSubcommand>;
}

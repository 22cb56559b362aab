/**
 * Jest loads a test file's imports anew, apart from `atomis/jest`. Classes and symbols differ between such copies, so
 * that environment gives its instance, under this key, the `atomis/testing` that belongs to it.
 */
export const OWN_COPY: unique symbol = Symbol.for('atomis.testing');

/** The function to call in place of `ours`, if the instance comes from another copy of the package. */
export function counterpartFor<Ours extends (...args: never[]) => unknown>(
  db: object | undefined,
  name: string,
  ours: Ours,
): Ours | undefined {
  const theirs = (db as { [OWN_COPY]?: Record<string, Ours> } | undefined)?.[OWN_COPY]?.[name];
  return theirs === ours ? undefined : theirs;
}

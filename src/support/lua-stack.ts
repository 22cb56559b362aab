/**
 * Puts a script's calls, each as `name (place:line)`, at the top of an error's stack, where test runners look for them.
 * The message stays the server's own.
 */
export function addLuaStack(error: Error, calls: readonly string[]): void {
  const stack = error.stack ?? '';
  const start = stack.indexOf('\n    at ');
  const at = start < 0 ? stack.length : start;
  // A runner drops a frame that has no column.
  const frames = calls.map((call) => `\n    at ${call.replace(/\)$/, ':1)')}`);
  error.stack = stack.slice(0, at) + frames.join('') + stack.slice(at);
}

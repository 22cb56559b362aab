/** Words a reply of Redis as `evaluate` words an outcome. */
export function outcomeOf(reply) {
  if (!(reply instanceof Error)) return reply;
  const [, syntax] = /^ERR Error compiling script \(new function\): (.*)$/s.exec(reply.message) ?? [];
  if (syntax !== undefined) return `syntax: ${syntax}`;
  const [, message, line] = /^ERR (.*) script: \w+, on @user_script:(\d+)\.$/s.exec(reply.message);
  return `error on line ${line}: ${message}`;
}

export const askRedis = async (client, source) => outcomeOf(await client.call('EVAL', source, 0));

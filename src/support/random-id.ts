/** Forty hexadecimal digits: the form of Redis's run ids and replication ids. */
export const randomId = (source: { random(): number }): string =>
  Array.from({ length: 40 }, () => Math.floor(source.random() * 16).toString(16)).join('');

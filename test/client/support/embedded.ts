import { Atomis } from '../../../src/index.js';

export async function startEmbedded() {
  const db = await Atomis.open();
  const { port } = await db.listen({ port: 0 });
  return { ports: [port], stop: () => db.close() };
}

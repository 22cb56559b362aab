import type { Engine } from './engine.js';
import { Feature } from './feature.js';

const HOLDERS = new Feature(() => new Set<string>());

/** While any holder asks for it, an expired key looks absent but is not deleted. */
export function holdExpiry(engine: Engine, holder: 'pause' | 'replica', isHeld: boolean): void {
  const holders = HOLDERS.of(engine);
  if (isHeld) holders.add(holder);
  else holders.delete(holder);
  engine.store.deletesExpired = holders.size === 0;
}

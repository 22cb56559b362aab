// One store can rebuild a whole table, and one step of a traversal can pass any number of vacant places. Tables do not
// know their machine, so they charge such work to the one that is running.

interface Payer {
  burn(fuel: number): void;
}

let payer: Payer | undefined;

export function chargeTableWorkTo(machine: Payer | undefined): void {
  payer = machine;
}

/** Pays for looking at this many places or bytes. */
export function chargeTableWork(count: number): void {
  if (count >= 8) payer?.burn(count >> 3);
}

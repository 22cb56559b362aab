/** The most members that an operation on sets of these sizes may have to hold. */
export type Bound = (sizes: number[]) => number;

export const total: Bound = (sizes) => sizes.reduce((sum, size) => sum + size, 0);
export const least: Bound = (sizes) => sizes.reduce((smallest, size) => Math.min(smallest, size));
export const firstAndSmaller: Bound = ([first, ...rest]) => first + total(rest.filter((size) => size < first));

export {
  ClientClosedError,
  ConflictError,
  CrossSlotError,
  type FailedCommand,
  OutcomeUnknownError,
  PartialCommitError,
  RequestReusedError,
  RolledBackError,
  UnavailableError,
} from './errors.js';
export { defineLibrary, type FunctionOptions, type Library } from './library.js';
export type { RecipeOptions } from './recipes/once.js';
export { deductStock, type StockKeys, type StockOutcome, type StockRequest, stockKeys } from './recipes/stock.js';
export { balanceKey, type TransferOutcome, type TransferRequest, transfer } from './recipes/transfer.js';
export type { Routine, RoutineOptions, Source } from './routine.js';
export { defineScript } from './script.js';
export { setPoolSize } from './session.js';
export { transact } from './transact.js';
export type * from './types.js';

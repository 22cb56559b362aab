import { explore, faultsOf } from 'atomis/testing';
import { afterEach, beforeEach, test, vi } from 'vitest';
import defineCases from './cases.cjs';

defineCases({ test, beforeEach, afterEach, timers: vi, faultsOf, explore });

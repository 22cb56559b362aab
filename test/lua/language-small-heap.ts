// Run by language-limits.test.ts in a process of its own, since a failure here is a crash.
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { createMachine, evaluate } from './language-machine.js';

const BUDGET_BYTES = 48 * 2 ** 20;

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');
const isOverBudget = (pendingBytes) => getHeapStatistics().used_heap_size + pendingBytes > BUDGET_BYTES;

const vm = createMachine({
  isMemoryLow(pendingBytes) {
    if (!isOverBudget(pendingBytes)) return false;
    collectGarbage();
    return isOverBudget(pendingBytes + BUDGET_BYTES / 4);
  },
});

const runaways = [
  'local t = {} while true do t[#t + 1] = 1 end',
  'local t = {} for i = 1, 1e9 do t[-i] = i end',
  'local t = {} for i = 1000, 1e9, 3 do t[i] = i end',
  'local t while true do t = {t} end',
  "local s = 'x' while true do s = s .. s end",
  'local f while true do local g = f f = function() return g end end',
  'local t = {} while true do t[#t + 1] = coroutine.create(function() end) end',
  "local t, s = {}, ('x'):rep(60000) for i = 1, 1e5 do t[i] = s .. i end for i = 1, #t do t[i]:byte(9) end",
  "local t, s = {}, ('x'):rep(1e6) for i = 1, 1e5 do t[i] = s .. i end",
  'local t, u = {}, {} for i = 1, 7000 do u[i] = i end while true do t[#t + 1] = {unpack(u)} end',
  'local t = {} while true do pcall(function() while true do t[#t + 1] = {} end end) end',
].map((source) => evaluate(vm, source));

const garbage = evaluate(vm, "local s = ('x'):rep(1e5) for i = 1, 3000 do local t = {s .. i} end return 'done'");
console.log(JSON.stringify({ runaways, garbage }));

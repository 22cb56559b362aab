// Only in a thread does Vitest let `nextTick` be faked.
export default {
  test: { include: ['vitest.case.mjs'], pool: 'threads', server: { deps: { external: [/dist|cjs$/] } } },
};

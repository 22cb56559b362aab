export default {
  test: {
    setupFiles: ['atomis/vitest'],
    provide: { atomis: { config: { databases: 4 } } },
    include: ['{vitest,second,stall}.case.*'],
    globals: true,
    testTimeout: 30_000,
  },
};

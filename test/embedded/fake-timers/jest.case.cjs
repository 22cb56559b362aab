require('./cases.cjs')(
  test,
  () => ({ ...require('../../../dist/index.cjs'), Redis: require('ioredis') }),
  () => jest.useFakeTimers({ now: 0 }),
);

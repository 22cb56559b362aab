module.exports = {
  testEnvironment: 'atomis/jest',
  testEnvironmentOptions: { atomis: { config: { databases: 4 } } },
  testRegex: '(jest|second).case.cjs',
  testTimeout: 30_000,
  transform: {},
};

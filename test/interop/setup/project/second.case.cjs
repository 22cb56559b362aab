test('another file has another instance, with the settings from the config', async () => {
  const conn = atomis.connect();
  expect(await conn.call('INCR', 'files')).toBe(1);
  expect(await conn.call('CONFIG', 'GET', 'databases')).toEqual(['databases', '4']);
});

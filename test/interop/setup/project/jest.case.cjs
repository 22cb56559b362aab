require('./cases.cjs')({ test, beforeEach, afterEach, timers: jest, ...require('atomis/testing') });

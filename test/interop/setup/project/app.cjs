// An app as they are written: it connects when it is imported, and nobody closes its client.
const Redis = require('ioredis');

exports.redis = new Redis(process.env.REDIS_URL);

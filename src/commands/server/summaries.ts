import type { Command } from '../../engine/command.js';

/** A line for each command: its name, and what it does. */
const SUMMARIES = `
acl Manages users and what they may do
append Adds bytes to the end of a string
asking Admits the next command to a slot that is being imported
atomis Explains aborted transactions and risky patterns
auth Logs the connection in
bgrewriteaof Compacts the append-only file in the background
bgsave Writes a snapshot in the background
bitcount Counts the bits that are 1
bitfield Reads and changes integers of any width inside a string
bitfield_ro Reads integers of any width inside a string
bitop Combines strings bit by bit into a new one
bitpos Finds the first 0 or 1 bit
blmove LMOVE that waits for an element
blmpop LMPOP that waits for an element
blpop Takes the head of the first list that has one, or waits
brpop Takes the tail of the first list that has one, or waits
brpoplpush RPOPLPUSH that waits for an element
bzmpop ZMPOP that waits for a member
bzpopmax Takes the highest member of the first sorted set that has one, or waits
bzpopmin Takes the lowest member of the first sorted set that has one, or waits
client Shows and controls connections
cluster Describes the cluster and its slots
command Describes commands
commandlog Shows the commands that were slow
config Reads and changes settings
copy Duplicates a value under another key
dbsize Counts the keys of this database
debug Offers hooks for tests
decr Takes 1 from an integer
decrby Takes an amount from an integer
del Removes keys
delex Removes a string if its value or digest meets a condition
delifeq Removes a string if it has this value
digest Gives a short hash of a string, to compare it by
discard Drops the queued transaction
dump Gives a value in the form that RESTORE takes
echo Answers with its argument
eval Runs Lua source
eval_ro Runs Lua source that may not write
evalsha Runs a cached script
evalsha_ro Runs a cached script that may not write
exec Runs the queued transaction, unless a watched key has changed
exists Counts how many of these keys are there
expire Gives a key this many seconds to live
expireat Makes a key expire at a Unix time in seconds
expiretime Tells when a key expires, in Unix seconds
fcall Calls a function of a library
fcall_ro Calls a function that may not write
flushall Empties every database
flushdb Empties this database
function Manages libraries of functions
geoadd Stores places by longitude and latitude
geodist Measures between two places
geohash Gives places as geohash text
geopos Gives the coordinates of places
georadius Finds or stores the places around a point
georadius_ro Finds the places around a point
georadiusbymember Finds or stores the places around another
georadiusbymember_ro Finds the places around another
geosearch Finds the places in an area
geosearchstore Stores the places in an area
get Reads a string
getbit Reads one bit
getdel Reads a string and removes it
getex Reads a string and changes its expiry
getrange Reads a part of a string
getset Replaces a string and gives the old one
hdel Removes fields
hello Chooses the protocol, and may log in
hexists Tells whether a field is there
hexpire Gives fields this many seconds to live
hexpireat Makes fields expire at a Unix time in seconds
hexpiretime Tells when fields expire, in Unix seconds
hget Reads a field
hgetall Reads every field with its value
hgetdel Reads fields and removes them
hgetex Reads fields and changes their expiry
hincrby Adds an integer to a field
hincrbyfloat Adds a decimal number to a field
hkeys Lists the names of the fields
hlen Counts the fields
hmget Reads several fields
hmset Writes fields, and answers OK
hpersist Takes the expiry off fields
hpexpire Gives fields this many milliseconds to live
hpexpireat Makes fields expire at a Unix time in milliseconds
hpexpiretime Tells when fields expire, in Unix milliseconds
hpttl Tells the milliseconds that fields have left
hrandfield Picks fields at random
hscan Walks a hash in steps
hset Writes fields
hsetex Writes fields together with their expiry
hsetnx Writes a field unless it is there
hstrlen Measures the value of a field
httl Tells the seconds that fields have left
hvals Lists the values of the fields
incr Adds 1 to an integer
incrby Adds an amount to an integer
incrbyfloat Adds a decimal number to a number
increx Adds to a number within bounds, and may set its expiry
info Reports the state and counters of the server
keys Lists the keys that match a pattern
lastsave Tells when the last snapshot was written
latency Shows how long commands take
lcs Finds the longest subsequence that two strings share
lindex Reads the element at a position
linsert Puts an element beside another
llen Counts the elements
lmove Moves an element from an end of one list to an end of another
lmpop Takes elements from the first list that has any
lolwut Shows the version
lpop Takes elements from the head
lpos Finds the positions of an element
lpush Adds elements at the head
lpushx Adds elements at the head of a list that exists
lrange Reads the elements between two positions
lrem Removes the elements that equal a value
lset Replaces the element at a position
ltrim Keeps only the elements between two positions
memory Shows what takes memory
mget Reads several strings
migrate Hands keys over to another server
module Lists modules
monitor Streams every command that the server runs
move Moves a key to another database
mset Writes several strings
msetex Writes several strings with one expiry
msetnx Writes several strings if none of the keys is there
multi Starts to queue a transaction
object Shows how a value is stored and used
persist Takes the expiry off a key
pexpire Gives a key this many milliseconds to live
pexpireat Makes a key expire at a Unix time in milliseconds
pexpiretime Tells when a key expires, in Unix milliseconds
pfadd Notes elements in a HyperLogLog
pfcount Estimates how many distinct elements were noted
pfdebug Shows the inside of a HyperLogLog
pfmerge Joins HyperLogLogs into one
pfselftest Checks the HyperLogLog code
ping Checks that the server answers
psetex Writes a string that lives this many milliseconds
psubscribe Listens to the channels that match patterns
psync Starts or resumes a replica's stream
pttl Tells the milliseconds that a key has left
publish Sends a message to a channel
pubsub Shows channels and their listeners
punsubscribe Stops listening to patterns
quit Ends the connection
randomkey Picks a key at random
readonly Lets this connection read from a cluster's replica
readwrite Undoes READONLY
rename Gives a key another name
renamenx Gives a key another name that is still free
replconf Passes details between a replica and its primary
replicaof Follows a primary, or stops following
reset Makes the connection as good as new
restore Makes a key from what DUMP gave
restore-asking RESTORE for a key that another node hands over
role Tells whether this is a primary or a replica
rpop Takes elements from the tail
rpoplpush Moves the tail of one list to the head of another
rpush Adds elements at the tail
rpushx Adds elements at the tail of a list that exists
sadd Puts members in a set
save Writes a snapshot, and answers when that is done
scan Walks the keys in steps
scard Counts the members
script Manages the script cache
sdiff Gives the members that only the first set has
sdiffstore Stores the members that only the first set has
select Switches to another database
set Writes a string, with an optional condition and expiry
setbit Writes one bit
setex Writes a string that lives this many seconds
setnx Writes a string unless the key is there
setrange Overwrites a part of a string
shutdown Stores the data and stops the server
sinter Gives the members that all the sets have
sintercard Counts the members that all the sets have
sinterstore Stores the members that all the sets have
sismember Tells whether a member is there
slaveof The old name of REPLICAOF
slowlog Shows the commands that were slow
smembers Lists the members
smismember Tells for each member whether it is there
smove Moves a member to another set
sort Gives or stores elements in order
sort_ro Gives elements in order
spop Takes members out at random
spublish Sends a message to a shard channel
srandmember Picks members at random
srem Takes members out of a set
sscan Walks a set in steps
ssubscribe Listens to shard channels
strlen Measures a string
subscribe Listens to channels
substr The old name of GETRANGE
sunion Gives the members that any of the sets has
sunionstore Stores the members that any of the sets has
sunsubscribe Stops listening to shard channels
swapdb Exchanges the contents of two databases
sync Starts a replica's stream from a full snapshot
time Reads the server's clock
touch Marks keys as just used
ttl Tells the seconds that a key has left
type Tells what kind of value a key has
unlink Removes keys, as DEL does
unsubscribe Stops listening to channels
unwatch Stops watching all keys
wait Waits until replicas have this connection's writes
waitaof Waits until this connection's writes are on disk, here or on replicas
watch Makes the next EXEC fail if one of these keys changes
xack Marks entries as done for a group
xackdel Marks entries as done for a group, and removes them
xadd Adds an entry to a stream
xautoclaim Takes over pending entries that have waited too long
xcfgset Sets how long a stream remembers its producers' ids
xclaim Takes over these pending entries
xdel Removes entries
xdelex Removes entries, with a choice of what groups keep of them
xgroup Manages consumer groups
xidmprecord Notes a producer's id for an entry
xinfo Describes a stream, its groups or their consumers
xlen Counts the entries
xnack Hands pending entries back to their group
xpending Shows the entries that were delivered and are not done
xrange Reads the entries between two ids
xread Reads the entries after an id, or waits for some
xreadgroup Reads entries as a consumer of a group
xrevrange Reads the entries between two ids, newest first
xsetid Sets the last id of a stream
xtrim Drops the oldest entries
zadd Puts members in a sorted set, or changes their scores
zcard Counts the members
zcount Counts the members between two scores
zdiff Gives the members that only the first sorted set has
zdiffstore Stores the members that only the first sorted set has
zincrby Adds to a member's score
zinter Gives the members that all the sorted sets have
zintercard Counts the members that all the sorted sets have
zinterstore Stores the members that all the sorted sets have
zlexcount Counts the members between two names
zmpop Takes members from the first sorted set that has any
zmscore Reads several scores
zpopmax Takes the highest members
zpopmin Takes the lowest members
zrandmember Picks members at random
zrange Reads members by rank, score or name
zrangebylex Reads the members between two names
zrangebyscore Reads the members between two scores
zrangestore Stores what ZRANGE would read
zrank Tells a member's place from the lowest
zrem Takes members out of a sorted set
zremrangebylex Removes the members between two names
zremrangebyrank Removes the members between two ranks
zremrangebyscore Removes the members between two scores
zrevrange Reads members by rank, highest first
zrevrangebylex Reads the members between two names, last first
zrevrangebyscore Reads the members between two scores, highest first
zrevrank Tells a member's place from the highest
zscan Walks a sorted set in steps
zscore Reads a score
zunion Gives the members that any of the sorted sets has
zunionstore Stores the members that any of the sorted sets has
`;

/** A subcommand is described by its line in HELP, and else as its parent is. */
export function summaryOf({ declaration: { name }, parent }: Command): string {
  const entries = parent?.subcommands?.get('help')?.declaration.help ?? [];
  const entry = entries.find(([usage]) => usage.toLowerCase().split(' ', 1)[0] === name);
  if (entry !== undefined) return entry[1];
  const start = SUMMARIES.indexOf(`\n${parent?.name ?? name} `) + 1;
  return start === 0 ? '' : `${SUMMARIES.slice(SUMMARIES.indexOf(' ', start) + 1, SUMMARIES.indexOf('\n', start))}.`;
}

// Each command's name, the release that brought it (and the one that deprecated it), and its arguments in the notation
// of argument-notation.ts. An indented line continues the one above. It is text, parsed when first asked for.

/** By the group that COMMAND DOCS names. */
export const SIGNATURES: Readonly<Record<string, string>> = {
  bitmap: `
bitcount 2.6 key [range{start:int end:int [unit(BYTE|BIT)@7.0]}]
bitfield 3.2 key [operation(GET>get-block{encoding offset:int}|write{[OVERFLOW>overflow-block(WRAP|SAT|FAIL)]
  write-operation(SET>set-block{encoding offset:int value:int}|INCRBY>incrby-block{encoding offset:int
  increment:int})})...]
bitfield_ro 6.0 key [GET>get-block{encoding offset:int}+]
bitop 2.6 operation(AND|OR|XOR|NOT|DIFF@8.2|DIFF1@8.2|ANDOR@8.2|ONE@8.2) destkey:key key:key1...
bitpos 2.8.7 key bit:int [range{start:int [end-unit-block{end:int [unit(BYTE|BIT)@7.0]}]}]
getbit 2.2 key offset:int
setbit 2.2 key offset:int value:int`,

  cluster: `
asking 3.0
cluster 3.0
cluster|addslots 3.0 slot:int...
cluster|addslotsrange 7.0 range{start-slot:int end-slot:int}...
cluster|bumpepoch 3.0
cluster|count-failure-reports 3.0 node-id
cluster|countkeysinslot 3.0 slot:int
cluster|delslots 3.0 slot:int...
cluster|delslotsrange 7.0 range{start-slot:int end-slot:int}...
cluster|failover 3.0 [options(FORCE|TAKEOVER)]
cluster|flushslots 3.0
cluster|forget 3.0 node-id
cluster|getkeysinslot 3.0 slot:int count:int
cluster|help 5.0
cluster|info 3.0
cluster|keyslot 3.0 key:text
cluster|links 7.0
cluster|meet 3.0 ip port:int [cluster-bus-port:int@4.0]
cluster|myid 3.0
cluster|myshardid 7.2
cluster|nodes 3.0
cluster|replicas 5.0 node-id
cluster|replicate 3.0 node-id
cluster|reset 3.0 [reset-type(HARD|SOFT)]
cluster|saveconfig 3.0
cluster|set-config-epoch 3.0 config-epoch:int
cluster|setslot 3.0 slot:int subcommand(IMPORTING>importing/node-id|MIGRATING>migrating/node-id|NODE>node/node-id|
  STABLE)
cluster|shards 7.0
cluster|slaves 3.0-5.0 node-id
cluster|slot-stats 8.2 filter(SLOTSRANGE>slotsrange{start-slot:int end-slot:int}|ORDERBY>orderby{metric
  [LIMIT>limit:int] [order(ASC|DESC)]})
cluster|slots 3.0-7.0
readonly 3.0
readwrite 3.0`,

  connection: `
auth 1.0 [username@6.0] password
client 2.4
client|caching 6.0 mode(YES|NO)
client|capa 8.0 capability...
client|getname 2.6.9
client|getredir 6.0
client|help 5.0
client|id 5.0
client|import-source 8.1 enabled(ON|OFF)
client|info 6.2
client|kill 2.4 filter(old-format/ip:port|new-format([ID>client-id:int@2.8.12]|[TYPE>client-type(NORMAL|MASTER@3.2|
  SLAVE|REPLICA@5.0|PUBSUB)@2.8.12]|[USER>username]|[ADDR>addr/ip:port]|[LADDR>laddr/ip:port@6.2]|[SKIPME>skipme(YES|
  NO)]|[MAXAGE>maxage:int@7.4])...)
client|list 2.4 [TYPE>client-type(NORMAL|MASTER|REPLICA|PUBSUB)@5.0] [ID>client-id:int...@6.2]
client|no-evict 7.0 enabled(ON|OFF)
client|no-touch 7.2 enabled(ON|OFF)
client|pause 3.0 timeout:int [mode(WRITE|ALL)@6.2]
client|reply 3.2 action(ON|OFF|SKIP)
client|setinfo 7.2 attr(LIB-NAME>libname|LIB-VER>libver)
client|setname 2.6.9 connection-name
client|tracking 6.0 status(ON|OFF) [REDIRECT>client-id:int] [PREFIX>prefix+] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]
client|trackinginfo 6.2
client|unblock 5.0 client-id:int [unblock-type(TIMEOUT|ERROR)]
client|unpause 6.2
echo 1.0 message
hello 6.0 [arguments{protover:int [AUTH>auth{username password}] [SETNAME>clientname]}]
ping 1.0 [message]
quit 1.0-7.2
reset 6.2
select 1.0 index:int`,

  generic: `
copy 6.2 source:key destination:key1 [DB>destination-db:int] [REPLACE]
del 1.0 key...
dump 2.6 key
exists 1.0 key...
expire 1.0 key seconds:int [condition(NX|XX|GT|LT)@7.0]
expireat 1.2 key unix-time-seconds:time [condition(NX|XX|GT|LT)@7.0]
expiretime 7.0 key
keys 1.0 pattern:glob
migrate 2.6 host port:int key-selector(key|empty-string='') destination-db:int timeout:int [COPY@3.0] [REPLACE@3.0]
  [authentication(AUTH>auth/password@4.0.7|AUTH2>auth2{username password}@6.0)] [KEYS>keys/key:key1...@3.0.6]
move 1.0 key db:int
object 2.2.3
object|encoding 2.2.3 key
object|freq 4.0 key
object|help 6.2
object|idletime 2.2.3 key
object|refcount 2.2.3 key
persist 2.2 key
pexpire 2.6 key milliseconds:int [condition(NX|XX|GT|LT)@7.0]
pexpireat 2.6 key unix-time-milliseconds:time [condition(NX|XX|GT|LT)@7.0]
pexpiretime 7.0 key
pttl 2.6 key
randomkey 1.0
rename 1.0 key newkey:key1
renamenx 1.0 key newkey:key1
restore 2.6 key ttl:int serialized-value [REPLACE@3.0] [ABSTTL@5.0] [IDLETIME>seconds:int@5.0]
  [FREQ>frequency:int@5.0]
scan 2.8 cursor:int [MATCH>pattern:glob] [COUNT>count:int] [TYPE>type@6.0]
sort 1.0 key [BY>by-pattern/pattern:glob1] [LIMIT>limit{offset:int count:int}] [GET>get-pattern/pattern:glob1+]
  [order(ASC|DESC)] [sorting=ALPHA] [STORE>destination:key2]
sort_ro 7.0 key [BY>by-pattern/pattern:glob1] [LIMIT>limit{offset:int count:int}] [GET>get-pattern/pattern:glob1+]
  [order(ASC|DESC)] [sorting=ALPHA]
touch 3.2.1 key...
ttl 1.0 key
type 1.0 key
unlink 4.0 key...
wait 3.0 numreplicas:int timeout:int
waitaof 7.2 numlocal:int numreplicas:int timeout:int`,

  geo: `
geoadd 3.2 key [condition(NX|XX)@6.2] [change=CH@6.2] data{longitude:num latitude:num member}...
geodist 3.2 key member1 member2 [unit(M|KM|FT|MI)]
geohash 3.2 key [member...]
geopos 3.2 key [member...]
georadius 3.2-6.2 key longitude:num latitude:num radius:num unit(M|KM|FT|MI) [WITHCOORD] [WITHDIST] [WITHHASH]
  [count-block{COUNT>count:int [ANY@6.2]}] [order(ASC|DESC)] [store(STORE>storekey/key:key1|
  STOREDIST>storedistkey/key:key2)]
georadius_ro 3.2.10-6.2 key longitude:num latitude:num radius:num unit(M|KM|FT|MI) [WITHCOORD] [WITHDIST] [WITHHASH]
  [count-block{COUNT>count:int [ANY@6.2]}] [order(ASC|DESC)]
georadiusbymember 3.2-6.2 key member radius:num unit(M|KM|FT|MI) [WITHCOORD] [WITHDIST] [WITHHASH]
  [count-block{COUNT>count:int [ANY]}] [order(ASC|DESC)] [store(STORE>storekey/key:key1|
  STOREDIST>storedistkey/key:key2)]
georadiusbymember_ro 3.2.10-6.2 key member radius:num unit(M|KM|FT|MI) [WITHCOORD] [WITHDIST] [WITHHASH]
  [count-block{COUNT>count:int [ANY]}] [order(ASC|DESC)]
geosearch 6.2 key from(FROMMEMBER>member|FROMLONLAT>fromlonlat{longitude:num latitude:num})
  by(circle{BYRADIUS>radius:num unit(M|KM|FT|MI)}|box{BYBOX>width:num height:num unit(M|KM|FT|MI)}) [order(ASC|DESC)]
  [count-block{COUNT>count:int [ANY]}] [WITHCOORD] [WITHDIST] [WITHHASH]
geosearchstore 6.2 destination:key source:key1 from(FROMMEMBER>member|FROMLONLAT>fromlonlat{longitude:num
  latitude:num}) by(circle{BYRADIUS>radius:num unit(M|KM|FT|MI)}|box{BYBOX>width:num height:num unit(M|KM|FT|MI)})
  [order(ASC|DESC)] [count-block{COUNT>count:int [ANY]}] [STOREDIST]`,

  hash: `
hdel 2.0 key field...
hexists 2.0 key field
hexpire 7.4 key seconds:int [condition(NX|XX|GT|LT)] FIELDS>fields{numfields:int field...}
hexpireat 7.4 key unix-time-seconds:time [condition(NX|XX|GT|LT)] FIELDS>fields{numfields:int field...}
hexpiretime 7.4 key FIELDS>fields{numfields:int field...}
hget 2.0 key field
hgetall 2.0 key
hgetdel 8.0 key FIELDS>fields{numfields:int field...}
hgetex 8.0 key [expiration(EX>seconds:int|PX>milliseconds:int|EXAT>unix-time-seconds:time|
  PXAT>unix-time-milliseconds:time|PERSIST)] FIELDS>fields{numfields:int field...}
hincrby 2.0 key field increment:int
hincrbyfloat 2.6 key field increment:num
hkeys 2.0 key
hlen 2.0 key
hmget 2.0 key field...
hmset 2.0-4.0 key data{field value}...
hpersist 7.4 key FIELDS>fields{numfields:int field...}
hpexpire 7.4 key milliseconds:int [condition(NX|XX|GT|LT)] FIELDS>fields{numfields:int field...}
hpexpireat 7.4 key unix-time-milliseconds:time [condition(NX|XX|GT|LT)] FIELDS>fields{numfields:int field...}
hpexpiretime 7.4 key FIELDS>fields{numfields:int field...}
hpttl 7.4 key FIELDS>fields{numfields:int field...}
hrandfield 6.2 key [options{count:int [WITHVALUES]}]
hscan 2.8 key cursor:int [MATCH>pattern:glob] [COUNT>count:int] [NOVALUES@7.4]
hset 2.0 key data{field value}...
hsetex 8.0 key [condition(FNX|FXX)] [expiration(EX>seconds:int|PX>milliseconds:int|EXAT>unix-time-seconds:time|
  PXAT>unix-time-milliseconds:time|KEEPTTL)] FIELDS>fields{numfields:int data{field value}...}
hsetnx 2.0 key field value
hstrlen 3.2 key field
httl 7.4 key FIELDS>fields{numfields:int field...}
hvals 2.0 key`,

  hyperloglog: `
pfadd 2.8.9 key [element...]
pfcount 2.8.9 key...
pfdebug 2.8.9 subcommand key
pfmerge 2.8.9 destkey:key [sourcekey:key1...]
pfselftest 2.8.9`,

  list: `
blmove 6.2 source:key destination:key1 wherefrom(LEFT|RIGHT) whereto(LEFT|RIGHT) timeout:num
blmpop 7.0 timeout:num numkeys:int key... where(LEFT|RIGHT) [COUNT>count:int]
blpop 2.0 key... timeout:num
brpop 2.0 key... timeout:num
brpoplpush 2.2-6.2 source:key destination:key1 timeout:num
lindex 1.0 key index:int
linsert 2.2 key where(BEFORE|AFTER) pivot element
llen 1.0 key
lmove 6.2 source:key destination:key1 wherefrom(LEFT|RIGHT) whereto(LEFT|RIGHT)
lmpop 7.0 numkeys:int key... where(LEFT|RIGHT) [COUNT>count:int]
lpop 1.0 key [count:int@6.2]
lpos 6.0.6 key element [RANK>rank:int] [COUNT>num-matches:int] [MAXLEN>len:int]
lpush 1.0 key element...
lpushx 2.2 key element...
lrange 1.0 key start:int stop:int
lrem 1.0 key count:int element
lset 1.0 key index:int element
ltrim 1.0 key start:int stop:int
rpop 1.0 key [count:int@6.2]
rpoplpush 1.2-6.2 source:key destination:key1
rpush 1.0 key element...
rpushx 2.2 key element...`,

  pubsub: `
psubscribe 2.0 pattern:glob...
publish 2.0 channel message
pubsub 2.8
pubsub|channels 2.8 [pattern:glob]
pubsub|help 6.2
pubsub|numpat 2.8
pubsub|numsub 2.8 [channel...]
pubsub|shardchannels 7.0 [pattern:glob]
pubsub|shardnumsub 7.0 [shardchannel...]
punsubscribe 2.0 [pattern:glob...]
spublish 7.0 shardchannel message
ssubscribe 7.0 shardchannel...
subscribe 2.0 channel...
sunsubscribe 7.0 [shardchannel...]
unsubscribe 2.0 [channel...]`,

  scripting: `
eval 2.6 script numkeys:int [key...] [arg...]
eval_ro 7.0 script numkeys:int [key...] [arg...]
evalsha 2.6 sha1 numkeys:int [key...] [arg...]
evalsha_ro 7.0 sha1 numkeys:int [key...] [arg...]
fcall 7.0 function numkeys:int [key...] [arg...]
fcall_ro 7.0 function numkeys:int [key...] [arg...]
function 7.0
function|delete 7.0 library-name
function|dump 7.0
function|flush 7.0 [flush-type(ASYNC|SYNC)]
function|help 7.0
function|kill 7.0
function|list 7.0 [LIBRARYNAME>library-name-pattern] [WITHCODE]
function|load 7.0 [REPLACE] function-code
function|restore 7.0 serialized-value [policy(FLUSH|APPEND|REPLACE)]
function|stats 7.0
script 2.6
script|debug 3.2 mode(YES|SYNC|NO)
script|exists 2.6 sha1...
script|flush 2.6 [flush-type(ASYNC|SYNC)@6.2]
script|help 5.0
script|kill 2.6
script|load 2.6 script
script|show 8.0 sha1`,

  server: `
acl 6.0
acl|cat 6.0 [category]
acl|deluser 6.0 username...
acl|dryrun 7.0 username command [arg...]
acl|genpass 6.0 [bits:int]
acl|getuser 6.0 username
acl|help 6.0
acl|list 6.0
acl|load 6.0
acl|log 6.0 [operation(count:int|RESET)]
acl|save 6.0
acl|setuser 6.0 username [rule...]
acl|users 6.0
acl|whoami 6.0
bgrewriteaof 1.0
bgsave 1.0 [SCHEDULE@3.2.2]
command 2.8.13
commandlog 8.1
commandlog|get 8.1 count:int type(SLOW|LARGE-REQUEST|LARGE-REPLY)
commandlog|help 8.1
commandlog|len 8.1 type(SLOW|LARGE-REQUEST|LARGE-REPLY)
commandlog|reset 8.1 type(SLOW|LARGE-REQUEST|LARGE-REPLY)
command|count 2.8.13
command|docs 7.0 [command-name...]
command|getkeys 2.8.13 command [arg...]
command|getkeysandflags 7.0 command [arg...]
command|help 5.0
command|info 2.8.13 [command-name...]
command|list 7.0 [FILTERBY>filterby(MODULE>module-name|ACLCAT>category|PATTERN>pattern:glob)]
config 2.0
config|get 2.0 parameter...
config|help 5.0
config|resetstat 2.0
config|rewrite 2.8
config|set 2.0 data{parameter value}...
dbsize 1.0
debug 1.0
flushall 1.0 [flush-type(ASYNC@4.0|SYNC@6.2)]
flushdb 1.0 [flush-type(ASYNC@4.0|SYNC@6.2)]
info 1.0 [section...]
lastsave 1.0
latency 2.8.13
latency|doctor 2.8.13
latency|help 2.8.13
latency|histogram 7.0 [command...]
latency|history 2.8.13 event
latency|latest 2.8.13
latency|reset 2.8.13 [event...]
lolwut 5.0 [VERSION>version:int]
memory 4.0
memory|doctor 4.0
memory|help 4.0
memory|purge 4.0
memory|stats 4.0
memory|usage 4.0 key [SAMPLES>count:int]
module 4.0
module|help 5.0
module|list 4.0
monitor 1.0
psync 2.8 replicationid offset:int
replconf 3.0
replicaof 5.0 args(host-port{host port:int}|no-one{NO ONE})
restore-asking 3.0 key ttl:int serialized-value [REPLACE@3.0] [ABSTTL@5.0] [IDLETIME>seconds:int@5.0]
  [FREQ>frequency:int@5.0]
role 2.8.12
save 1.0
shutdown 1.0 [save-selector(NOSAVE|SAVE)] [NOW@7.0] [FORCE@7.0] [ABORT@7.0]
slaveof 1.0-5.0 args(host-port{host port:int}|no-one{NO ONE})
slowlog 2.2.12
slowlog|get 2.2.12 [count:int]
slowlog|help 6.2
slowlog|len 2.2.12
slowlog|reset 2.2.12
swapdb 4.0 index1:int index2:int
sync 1.0
time 2.6`,

  set: `
sadd 1.0 key member...
scard 1.0 key
sdiff 1.0 key...
sdiffstore 1.0 destination:key key:key1...
sinter 1.0 key...
sintercard 7.0 numkeys:int key... [LIMIT>limit:int]
sinterstore 1.0 destination:key key:key1...
sismember 1.0 key member
smembers 1.0 key
smismember 6.2 key member...
smove 1.0 source:key destination:key1 member
spop 1.0 key [count:int@3.2]
srandmember 1.0 key [count:int@2.6]
srem 1.0 key member...
sscan 2.8 key cursor:int [MATCH>pattern:glob] [COUNT>count:int]
sunion 1.0 key...
sunionstore 1.0 destination:key key:key1...`,

  'sorted-set': `
bzmpop 7.0 timeout:num numkeys:int key... where(MIN|MAX) [COUNT>count:int]
bzpopmax 5.0 key... timeout:num
bzpopmin 5.0 key... timeout:num
zadd 1.2 key [condition(NX|XX)@3.0.2] [comparison(GT|LT)@6.2] [change=CH@3.0.2] [increment=INCR@3.0.2] data{score:num
  member}...
zcard 1.2 key
zcount 2.0 key min:num max:num
zdiff 6.2 numkeys:int key... [WITHSCORES]
zdiffstore 6.2 destination:key numkeys:int key:key1...
zincrby 1.2 key increment:int member
zinter 6.2 numkeys:int key... [WEIGHTS>weight:int...] [AGGREGATE>aggregate(SUM|MIN|MAX|COUNT@8.8)] [WITHSCORES]
zintercard 7.0 numkeys:int key... [LIMIT>limit:int]
zinterstore 2.0 destination:key numkeys:int key:key1... [WEIGHTS>weight:int...] [AGGREGATE>aggregate(SUM|MIN|MAX|
  COUNT@8.8)]
zlexcount 2.8.9 key min max
zmpop 7.0 numkeys:int key... where(MIN|MAX) [COUNT>count:int]
zmscore 6.2 key member...
zpopmax 5.0 key [count:int]
zpopmin 5.0 key [count:int]
zrandmember 6.2 key [options{count:int [WITHSCORES]}]
zrange 1.2 key start stop [sortby(BYSCORE|BYLEX)@6.2] [REV@6.2] [LIMIT>limit{offset:int count:int}@6.2] [WITHSCORES]
zrangebylex 2.8.9-6.2 key min max [LIMIT>limit{offset:int count:int}]
zrangebyscore 1.0.5-6.2 key min:num max:num [WITHSCORES@2.0] [LIMIT>limit{offset:int count:int}]
zrangestore 6.2 dst:key src:key1 min max [sortby(BYSCORE|BYLEX)] [REV] [LIMIT>limit{offset:int count:int}]
zrank 2.0 key member [WITHSCORE@7.2]
zrem 1.2 key member...
zremrangebylex 2.8.9 key min max
zremrangebyrank 2.0 key start:int stop:int
zremrangebyscore 1.2 key min:num max:num
zrevrange 1.2-6.2 key start:int stop:int [WITHSCORES]
zrevrangebylex 2.8.9-6.2 key max min [LIMIT>limit{offset:int count:int}]
zrevrangebyscore 2.2-6.2 key max:num min:num [WITHSCORES] [LIMIT>limit{offset:int count:int}]
zrevrank 2.0 key member [WITHSCORE@7.2]
zscan 2.8 key cursor:int [MATCH>pattern:glob] [COUNT>count:int]
zscore 1.2 key member
zunion 6.2 numkeys:int key... [WEIGHTS>weight:int...] [AGGREGATE>aggregate(SUM|MIN|MAX|COUNT@8.8)] [WITHSCORES]
zunionstore 2.0 destination:key numkeys:int key:key1... [WEIGHTS>weight:int...] [AGGREGATE>aggregate(SUM|MIN|MAX|
  COUNT@8.8)]`,

  stream: `
xack 5.0 key group id...
xackdel 8.2 key group [condition(KEEPREF|DELREF|ACKED)] IDS>ids{numids:int id...}
xadd 5.0 key [NOMKSTREAM@6.2] [condition(KEEPREF|DELREF|ACKED)@8.2] [idmp(IDMPAUTO>pid|IDMP>idmp{pid iid})@8.6]
  [trim{strategy(MAXLEN|MINID@6.2) [operator(equal='='|approximately='~')] threshold [LIMIT>count:int@6.2]}]
  id-selector(auto-id='*'|id) data{field value}...
xautoclaim 6.2 key group consumer min-idle-time start [COUNT>count:int] [JUSTID]
xcfgset 8.6 key [IDMP-DURATION>idmp-duration:int] [IDMP-MAXSIZE>idmp-maxsize:int]
xclaim 5.0 key group consumer min-idle-time id... [IDLE>ms:int] [TIME>unix-time-milliseconds:time]
  [RETRYCOUNT>count:int] [FORCE] [JUSTID] [LASTID>lastid]
xdel 5.0 key id...
xdelex 8.2 key [condition(KEEPREF|DELREF|ACKED)] IDS>ids{numids:int id...}
xgroup 5.0
xgroup|create 5.0 key group id-selector(id|new-id='$') [MKSTREAM] [ENTRIESREAD>entriesread/entries-read:int]
xgroup|createconsumer 6.2 key group consumer
xgroup|delconsumer 5.0 key group consumer
xgroup|destroy 5.0 key group
xgroup|help 5.0
xgroup|setid 5.0 key group id-selector(id|new-id='$') [ENTRIESREAD>entriesread/entries-read:int]
xidmprecord 8.6.2 key pid iid stream-id
xinfo 5.0
xinfo|consumers 5.0 key group
xinfo|groups 5.0 key
xinfo|help 5.0
xinfo|stream 5.0 key [full-block{FULL [COUNT>count:int]}]
xlen 5.0 key
xnack 8.8 key group mode(SILENT|FAIL|FATAL) IDS>ids{numids:int id...} [RETRYCOUNT>count:int] [FORCE]
xpending 5.0 key group [filters{[IDLE>min-idle-time:int@6.2] start end count:int [consumer]}]
xrange 5.0 key start end [COUNT>count:int]
xread 5.0 [COUNT>count:int] [BLOCK>milliseconds:int] STREAMS>streams{key... id...}
xreadgroup 5.0 GROUP>group-block{group consumer} [COUNT>count:int] [BLOCK>milliseconds:int]
  [CLAIM>min-idle-time:int@8.4] [NOACK] STREAMS>streams{key... id...}
xrevrange 5.0 key end start [COUNT>count:int]
xsetid 5.0 key last-id [ENTRIESADDED>entries-added:int@7.0] [MAXDELETEDID>max-deleted-id@7.0]
xtrim 5.0 key trim{strategy(MAXLEN|MINID@6.2) [operator(equal='='|approximately='~')] threshold [LIMIT>count:int@6.2]
  [condition(KEEPREF|DELREF|ACKED)@8.2]}`,

  string: `
append 2.0 key value
decr 1.0 key
decrby 1.0 key decrement:int
delex 8.4 key [condition(IFEQ>ifeq-value|IFNE>ifne-value|IFDEQ>ifdeq-digest:int|IFDNE>ifdne-digest:int)]
delifeq 9.0 key value
digest 8.4 key
get 1.0 key
getdel 6.2 key
getex 6.2 key [expiration(EX>seconds:int|PX>milliseconds:int|EXAT>unix-time-seconds:time|
  PXAT>unix-time-milliseconds:time|PERSIST)]
getrange 2.4 key start:int end:int
getset 1.0-6.2 key value
incr 1.0 key
incrby 1.0 key increment:int
incrbyfloat 2.6 key increment:num
increx 8.8 key [increment(BYFLOAT>float:num|BYINT>integer:int)] [SATURATE] [LBOUND>lowerbound] [UBOUND>upperbound]
  [expiration(EX>seconds:int|PX>milliseconds:int|EXAT>unix-time-seconds:time|PXAT>unix-time-milliseconds:time|
  PERSIST)] [ENX]
lcs 7.0 key1:key key2:key [LEN] [IDX] [MINMATCHLEN>min-match-len:int] [WITHMATCHLEN]
mget 1.0 key...
mset 1.0.1 data{key value}...
msetex 8.4 numkeys:int data{key value}... [condition(NX|XX)] [expiration(EX>seconds:int|PX>milliseconds:int|
  EXAT>unix-time-seconds:time|PXAT>unix-time-milliseconds:time|KEEPTTL)]
msetnx 1.0.1 data{key value}...
psetex 2.6-2.6.12 key milliseconds:int value
set 1.0 key value [condition(NX|XX|IFEQ>ifeq-value@8.4|IFNE>ifne-value@8.4|IFDEQ>ifdeq-digest:int@8.4|
  IFDNE>ifdne-digest:int@8.4)@2.6.12] [GET@6.2] [expiration(EX>seconds:int@2.6.12|PX>milliseconds:int@2.6.12|
  EXAT>unix-time-seconds:time@6.2|PXAT>unix-time-milliseconds:time@6.2|KEEPTTL@6.0)]
setex 2.0-2.6.12 key seconds:int value
setnx 1.0-2.6.12 key value
setrange 2.2 key offset:int value
strlen 2.2 key
substr 1.0-2.0 key start:int end:int`,

  transactions: `
discard 2.0
exec 1.2
multi 1.2
unwatch 2.2
watch 2.2 key...`,
};

/** Where Valkey has more than Redis 7.2, from which it parted. */
export const VALKEY_SIGNATURES = `
bitcount 2.6 key [range{start:int [end-unit-block{end:int [unit(BYTE|BIT)@7.0]}]}]
cluster|replicate 3.0 args(node-id|no-one{NO ONE}@9.0)
cluster|setslot 3.0 slot:int subcommand(IMPORTING>importing/node-id|MIGRATING>migrating/node-id|NODE>node/node-id|
  STABLE) [TIMEOUT>timeout:int@8.0]
cluster|slot-stats 8.0 filter(SLOTSRANGE>slotsrange{start-slot:int end-slot:int}|ORDERBY>orderby{metric
  [LIMIT>limit:int] [order(ASC|DESC)]})
client|kill 2.4 filter(old-format/ip:port|new-format([ID>client-id:int...@2.8.12]|[TYPE>client-type(NORMAL|MASTER@3.2|
  PRIMARY@8.0|SLAVE|REPLICA@5.0|PUBSUB)@2.8.12]|[USER>username]|[ADDR>addr/ip:port]|[LADDR>laddr/ip:port@6.2]|
  [SKIPME>skipme(YES|NO)]|[MAXAGE>maxage:int@8.0]|[NAME>name@9.0]|[IDLE>idle:int@9.0]|[FLAGS>flags@9.0]|
  [LIB-NAME>lib-name@9.0]|[LIB-VER>lib-ver@9.0]|[DB>db:int@9.0]|[CAPA>capa@9.0]|[IP>ip@9.0]|
  [NOT-TYPE>not-client-type(NORMAL|MASTER|PRIMARY|SLAVE|REPLICA|PUBSUB)@9.0]|[NOT-ID>not-client-id:int...@9.0]|
  [NOT-USER>not-username@9.0]|[NOT-ADDR>not-addr/ip:port@9.0]|[NOT-LADDR>not-laddr/ip:port@9.0]|
  [NOT-NAME>not-name@9.0]|[NOT-FLAGS>not-flags@9.0]|[NOT-LIB-NAME>not-lib-name@9.0]|[NOT-LIB-VER>not-lib-ver@9.0]|
  [NOT-DB>not-db:int@9.0]|[NOT-CAPA>not-capa@9.0]|[NOT-IP>not-ip@9.0])...)
client|list 2.4 [TYPE>client-type(NORMAL|MASTER|REPLICA|PUBSUB)@5.0] [ID>client-id:int...@6.2] [USER>username@8.1]
  [ADDR>addr/ip:port@8.1] [LADDR>laddr/ip:port@8.1] [SKIPME>skipme(YES|NO)@8.1] [MAXAGE>maxage:int@8.1]
  [NAME>name@9.0] [IDLE>idle:int@9.0] [FLAGS>flags@9.0] [LIB-NAME>lib-name@9.0] [LIB-VER>lib-ver@9.0] [DB>db:int@9.0]
  [CAPA>capa@9.0] [IP>ip@9.0] [NOT-TYPE>not-client-type(NORMAL|MASTER|REPLICA|PUBSUB)@9.0]
  [NOT-ID>not-client-id:int...@9.0] [NOT-USER>not-username@9.0] [NOT-ADDR>not-addr/ip:port@9.0]
  [NOT-LADDR>not-laddr/ip:port@9.0] [NOT-NAME>not-name@9.0] [NOT-FLAGS>not-flags@9.0] [NOT-LIB-NAME>not-lib-name@9.0]
  [NOT-LIB-VER>not-lib-ver@9.0] [NOT-DB>not-db:int@9.0] [NOT-CAPA>not-capa@9.0] [NOT-IP>not-ip@9.0]
geosearch 6.2 key [from(FROMMEMBER>member|FROMLONLAT>fromlonlat{longitude:num latitude:num})]
  by(circle{BYRADIUS>radius:num unit(M|KM|FT|MI)}|box{BYBOX>width:num height:num unit(M|KM|FT|MI)}|
  polygon{BYPOLYGON>num-vertices:int vertices{longitude:num latitude:num}...}@9.0) [order(ASC|DESC)]
  [count-block{COUNT>count:int [ANY]}] [WITHCOORD] [WITHDIST] [WITHHASH]
geosearchstore 6.2 destination:key source:key1 [from(FROMMEMBER>member|FROMLONLAT>fromlonlat{longitude:num
  latitude:num})] by(circle{BYRADIUS>radius:num unit(M|KM|FT|MI)}|box{BYBOX>width:num height:num unit(M|KM|FT|MI)}|
  polygon{BYPOLYGON>num-vertices:int vertices{longitude:num latitude:num}...}@9.0) [order(ASC|DESC)]
  [count-block{COUNT>count:int [ANY]}] [STOREDIST]
hexpire 9.0 key seconds:int [condition(NX|XX|GT|LT)] FIELDS>fields{numfields:int field...}
hexpireat 9.0 key unix-time-seconds:int [condition(NX|XX|GT|LT)@9.0] FIELDS>fields{numfields:int field...}
hexpiretime 9.0 key FIELDS>fields{numfields:int field...}
hgetdel 9.1 key FIELDS>fields{numfields:int field...}
hgetex 9.0 key [expiration(EX>seconds:int|PX>milliseconds:int|EXAT>unix-time-seconds:time|
  PXAT>unix-time-milliseconds:time|PERSIST)] FIELDS>fields{numfields:int field...}
hpersist 9.0 key FIELDS>fields{numfields:int field...}
hpexpire 9.0 key milliseconds:int [condition(NX|XX|GT|LT)@9.0] FIELDS>fields{numfields:int field...}
hpexpireat 9.0 key unix-time-milliseconds:int [condition(NX|XX|GT|LT)@9.0] FIELDS>fields{numfields:int field...}
hpexpiretime 9.0 key FIELDS>fields{numfields:int field...}
hpttl 9.0 key FIELDS>fields{numfields:int field...}
hscan 2.8 key cursor:int [MATCH>pattern:glob] [COUNT>count:int] [NOVALUES]
hsetex 9.0 key [key-condition(NX|XX)] [fields-condition(FNX|FXX)] [expiration(EX>seconds:int|PX>milliseconds:int|
  EXAT>unix-time-seconds:time|PXAT>unix-time-milliseconds:time|KEEPTTL)] FIELDS>fields{numfields:int data{field
  value}...}
httl 9.0 key FIELDS>fields{numfields:int field...}
script|debug 3.2 mode(YES|SYNC|NO) [engine@9.1]
bgsave 1.0 [operation(SCHEDULE@3.2.2|CANCEL@8.1)]
shutdown 1.0 [abort-selector(save-selector-block{[save-selector(NOSAVE|SAVE)] [NOW@7.0] [FORCE@7.0] [SAFE@9.0]
  [FAILOVER@9.0]}|ABORT@7.0)]
zscan 2.8 key cursor:int [MATCH>pattern:glob] [COUNT>count:int] [NOSCORES]
msetex 9.1 numkeys:int data{key value}... [condition(NX|XX)] [expiration(EX>seconds:int|PX>milliseconds:int|
  EXAT>unix-time-seconds:time|PXAT>unix-time-milliseconds:time|KEEPTTL)]
set 1.0 key value [condition(NX@2.6.12|XX@2.6.12|IFEQ>comparison-value@8.1)] [GET@6.2]
  [expiration(EX>seconds:int@2.6.12|PX>milliseconds:int@2.6.12|EXAT>unix-time-seconds:time@6.2|
  PXAT>unix-time-milliseconds:time@6.2|KEEPTTL@6.0)]`;

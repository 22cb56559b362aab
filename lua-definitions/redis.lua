---@meta
-- What a Redis script can see, beyond the standard libraries of Lua 5.1. For the Lua language server.

---The keys of an EVAL. A function of a library gets them as its first parameter.
---@type string[]
KEYS = {}

---The other arguments of an EVAL, always as strings. A function of a library gets them as its second parameter.
---@type string[]
ARGV = {}

---@alias redis.Flag 'no-writes'|'allow-oom'|'allow-stale'|'no-cluster'|'allow-cross-slot-keys'|'atomic'
---@alias redis.Callback fun(keys: string[], args: string[]): any

---@class redis.Registration
---@field function_name string
---@field callback redis.Callback
---@field flags? redis.Flag[] Only Atomis knows `atomic`.
---@field description? string

---@class redis
---@field LOG_DEBUG integer
---@field LOG_VERBOSE integer
---@field LOG_NOTICE integer
---@field LOG_WARNING integer
---@field REPL_NONE integer Writes go neither to the append-only file nor to replicas.
---@field REPL_AOF integer Writes go only to the append-only file.
---@field REPL_REPLICA integer Writes go only to replicas.
---@field REPL_SLAVE integer The old name of `REPL_REPLICA`.
---@field REPL_ALL integer Writes go to both, as they do at the start.
---@field REDIS_VERSION string Such as "8.8.0".
---@field REDIS_VERSION_NUM integer One byte for each part of the version.
---@field SERVER_NAME string "valkey". Redis does not have it.
---@field VALKEY_VERSION string Such as "9.1.2". Redis does not have it.
---@field VALKEY_VERSION_NUM integer One byte for each part of the version. Redis does not have it.
redis = {}

---Valkey's name for `redis`. Redis does not have it.
server = redis

---Runs a command. An error ends the script, and earlier writes stay. A missing value is `false`, never `nil`.
---@param command string
---@param ... string|number
---@return any
function redis.call(command, ...) end

---Runs a command, and gives an error as `{ err = message }`.
---@param command string
---@param ... string|number
---@return any
function redis.pcall(command, ...) end

---Makes the table that, once returned, is an error reply. The first word is the error's code.
---@param message string
---@return { err: string }
function redis.error_reply(message) end

---Makes the table that, once returned, is a status reply such as OK.
---@param message string
---@return { ok: string }
function redis.status_reply(message) end

---Writes to the server's log.
---@param level integer One of the `LOG_` numbers.
---@param message string|number
---@param ... string|number
function redis.log(level, message, ...) end

---@param text string
---@return string digest The SHA-1, as 40 hexadecimal digits.
function redis.sha1hex(text) end

---Chooses the protocol of the replies to later calls. Under 3, a missing value is `nil`.
---@param version 2|3
function redis.setresp(version) end

---Chooses where later writes are passed on to.
---@param targets integer One of the `REPL_` numbers.
function redis.set_repl(targets) end

---Tells whether the caller's user may run this command.
---@param command string
---@param ... string|number
---@return boolean
function redis.acl_check_cmd(command, ...) end

---Adds a function to the library. It can be called only while the library loads.
---@param name string
---@param callback redis.Callback
---@overload fun(registration: redis.Registration)
function redis.register_function(name, callback) end

---Stops the debugger at the next line. EVAL only.
---@return boolean isDebugging
function redis.breakpoint() end

---Prints values in the debugger. EVAL only.
---@param ... any
function redis.debug(...) end

---Does nothing: a script's writes are always what is replicated. EVAL only.
---@deprecated
---@return true
function redis.replicate_commands() end

---@class cjson
---@field null lightuserdata JSON's null, which a table can hold.
---@field _NAME string
---@field _VERSION string
cjson = {}

---Numbers keep 14 digits, and an empty table becomes `{}`.
---@param value any
---@return string
function cjson.encode(value) end

---@param json string
---@return any
function cjson.decode(json) end

---Makes another `cjson`, with settings of its own.
---@return cjson
function cjson.new() end

---Sets whether an array with many gaps becomes an object, and how many gaps are too many.
---@param convert? boolean
---@param ratio? integer
---@param safe? integer
---@return boolean convert, integer ratio, integer safe
function cjson.encode_sparse_array(convert, ratio, safe) end

---Sets how deep the tables to encode may nest.
---@param depth? integer
---@return integer
function cjson.encode_max_depth(depth) end

---Sets how deep the JSON to decode may nest.
---@param depth? integer
---@return integer
function cjson.decode_max_depth(depth) end

---Sets whether decoded arrays are marked, so that an empty one is encoded as `[]` again. From Redis 8.4 on.
---@param isOn? boolean
---@return boolean
function cjson.decode_array_with_array_mt(isOn) end

---Sets how many digits of a number are written, from 1 to 14.
---@param digits? integer
---@return integer
function cjson.encode_number_precision(digits) end

---Sets whether the encoder reuses its memory. No result depends on it.
---@param keep? boolean
---@return boolean
function cjson.encode_keep_buffer(keep) end

---Sets whether infinity and NaN are refused, written, or written as null.
---@param setting? boolean|'null'
---@return boolean|string
function cjson.encode_invalid_numbers(setting) end

---Sets whether infinity, NaN and hexadecimal numbers are read.
---@param setting? boolean
---@return boolean
function cjson.decode_invalid_numbers(setting) end

---@class cmsgpack
---@field _NAME string
---@field _VERSION string
---@field _COPYRIGHT string
---@field _DESCRIPTION string
cmsgpack = {}

---Writes the values as MessagePack, one after another.
---@param ... any
---@return string
function cmsgpack.pack(...) end

---Reads every value.
---@param packed string
---@return any ...
function cmsgpack.unpack(packed) end

---Reads one value. Offsets count from 0, and the next is -1 at the end.
---@param packed string
---@param offset? integer
---@return integer next, any value
function cmsgpack.unpack_one(packed, offset) end

---Reads at most `limit` values. Offsets are as in `unpack_one`.
---@param packed string
---@param limit integer
---@param offset? integer
---@return integer next, any ...
function cmsgpack.unpack_limit(packed, limit, offset) end

struct = {}

---Writes the values as bytes, in a layout such as ">I4s".
---@param format string
---@param ... string|number
---@return string
function struct.pack(format, ...) end

---Gives the values, and then the position after them.
---@param format string
---@param packed string
---@param position? integer
---@return any ...
function struct.unpack(format, packed, position) end

---@param format string
---@return integer bytes
function struct.size(format) end

---Works on 32 bits, and gives signed numbers.
bit = {}

---Wraps a number into 32 bits.
---@param x number
---@return integer
function bit.tobit(x) end

---Negative `digits` give capital letters.
---@param x number
---@param digits? number
---@return string
function bit.tohex(x, digits) end

---Flips every bit.
---@param x number
---@return integer
function bit.bnot(x) end

---Keeps the bits that all have.
---@param x number
---@param ... number
---@return integer
function bit.band(x, ...) end

---Keeps the bits that any has.
---@param x number
---@param ... number
---@return integer
function bit.bor(x, ...) end

---Keeps the bits that an odd number of them have.
---@param x number
---@param ... number
---@return integer
function bit.bxor(x, ...) end

---Shifts left.
---@param x number
---@param count number
---@return integer
function bit.lshift(x, count) end

---Shifts right, filling with zeros.
---@param x number
---@param count number
---@return integer
function bit.rshift(x, count) end

---Shifts right, keeping the sign.
---@param x number
---@param count number
---@return integer
function bit.arshift(x, count) end

---Rotates left.
---@param x number
---@param count number
---@return integer
function bit.rol(x, count) end

---Rotates right.
---@param x number
---@param count number
---@return integer
function bit.ror(x, count) end

---Reverses the four bytes.
---@param x number
---@return integer
function bit.bswap(x) end

---Of `os` there is only this, from Redis 7.4 on.
os = {}

---@return number seconds Only the difference of two readings has a meaning.
function os.clock() end

---The server's own handler of errors. Scripts have no use for it.
---@param failure any
---@return table
function __redis__err__handler(failure) end

---Valkey's name for that handler.
__server__err__handler = __redis__err__handler

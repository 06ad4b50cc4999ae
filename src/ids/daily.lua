-- Hands out part of a block of one day's sequence. The block was reserved in SQL.
--
-- KEYS[1]  a hash: the server's identity, the day, the next number and the block's end
-- ARGV     how many numbers, their stride, and perhaps a new block: the identity that it is meant
--          for, its day, first number and end
-- Returns  { day, first number, identity }; the number is -1 if a new block for that day is needed.
--
-- The whole ID exceeds 2^53, so it is put together by the caller; nothing here passes 10^12.

local count, stride = tonumber(ARGV[1]), tonumber(ARGV[2])
local today = math.floor(tonumber(redis.call('TIME')[1]) / 86400)

-- A restart or a promotion may bring back an older count. Either changes this identity.
local identity = string.match(redis.call('INFO', 'replication'), 'master_replid:(%x+)')

local function take(day, first, finish)
  if day < today or first + (count - 1) * stride >= finish then
    return nil
  end
  redis.call('HSET', KEYS[1], 'identity', identity, 'stride', stride, 'day', day,
    'next', string.format('%.0f', first + count * stride), 'end', string.format('%.0f', finish))
  return { day, first, identity }
end

local state = redis.call('HMGET', KEYS[1], 'identity', 'stride', 'day', 'next', 'end')
local taken
if state[1] == identity and tonumber(state[2]) == stride then
  taken = take(tonumber(state[3]), tonumber(state[4]), tonumber(state[5]))
end
-- A Cluster client sends a command again after a failover, when the old master may have used it.
if not taken and ARGV[3] == identity then
  taken = take(tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6]))
end
return taken or { today, -1, identity }

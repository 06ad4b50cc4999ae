-- The requests that wrk sends. There is no response() callback, which would slow wrk down and so
-- flatter every ratio; statuses are checked by count.
--
--   keys FILE    GET a key from the file, drawn uniformly
--   browse FILE  the same through a proxy, with a language, a country, an address and a query
--   head FILE N  HEAD each key in order after the Nth, which fills the caches and counts no click
--   unknown      GET a key that no one has asked for before
--   post PATH TOKEN BODY    POST the JSON, with each @ made unique

local KEY_BYTES = 7

local visitor = " HTTP/1.1\r\nHost: bench\r\nReferer: https://news.example/story\r\nUser-Agent: "
  .. "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0\r\n\r\n"

local function browser(number)
  local address = string.format("10.0.%d.%d", math.floor(number / 256) % 256, number % 256)
  return "?utm_source=poster" .. visitor:sub(1, -3) .. "Accept-Language: en-US,en;q=0.9\r\n"
    .. "Country: US\r\nX-Forwarded-For: " .. address .. "\r\n\r\n"
end

local serial = os.time() % 1e6 * 1e8
local function unique()
  serial = serial + 1
  return string.format("%.0f", serial)
end

local next_request

function init(args)
  if args[1] == "keys" or args[1] == "browse" or args[1] == "head" then
    local method = args[1] == "head" and "HEAD /" or "GET /"
    -- With a string for each of a million requests, collecting garbage would be most of wrk's work.
    local keys = assert(io.open(args[2])):read("*a")
    local count = #keys / (KEY_BYTES + 1)
    math.randomseed(os.time())
    local number = tonumber(args[3])
    next_request = function()
      number = args[1] == "head" and (number + 1) % count or math.random(count) - 1
      local start = number * (KEY_BYTES + 1) + 1
      local rest = args[1] == "browse" and browser(number) or visitor
      return method .. keys:sub(start, start + KEY_BYTES - 1) .. rest
    end
  elseif args[1] == "unknown" then
    next_request = function() return "GET /u" .. unique() .. visitor end
  else
    local headers = { ["Content-Type"] = "application/json", Authorization = "Bearer " .. args[3] }
    next_request = function()
      return wrk.format("POST", args[2], headers, (args[4]:gsub("@", unique)))
    end
  end
end

function request()
  return next_request()
end

function done(summary, latency)
  local errors = summary.errors
  local broken = errors.connect + errors.read + errors.write + errors.timeout
  print(string.format("result %d %d %d %d %d",
    summary.requests, summary.duration, latency:percentile(99), errors.status, broken))
end

-- The requests that wrk sends. There is no response() callback, which would slow wrk down and so
-- flatter every ratio; statuses are checked by count.
--
--   keys FILE    GET a key from the file, drawn uniformly
--   unknown      GET a key that no one has asked for before
--   post PATH TOKEN BODY    POST the JSON, with each @ made unique

local visitor = " HTTP/1.1\r\nHost: bench\r\nReferer: https://news.example/story\r\nUser-Agent: "
  .. "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0\r\n\r\n"

local serial = os.time() % 1e6 * 1e8
local function unique()
  serial = serial + 1
  return string.format("%.0f", serial)
end

local next_request

function init(args)
  if args[1] == "keys" then
    local requests = {}
    for key in io.lines(args[2]) do
      requests[#requests + 1] = "GET /" .. key .. visitor
    end
    math.randomseed(os.time())
    next_request = function() return requests[math.random(#requests)] end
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

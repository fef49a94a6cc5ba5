-- This script makes wrk's requests. Its arguments choose which:
--
--   same          the path on wrk's command line, with a browser's headers, over and over
--   get FILE      a lookup of each alias in the file, in turn
--   browse FILE   the same, with the headers of a browser that has followed a link
--   skiff ROUND   creates of new URLs
--   rest ROUND    the same through the REST API, with the key in the variable SKIFF_KEY
--   etcd ROUND    puts of new keys
--
-- The variable SERVERS lists the addresses that the threads take in turn.
-- There is no response function: with one, wrk would be the limit.

local ALIAS_LENGTH = 6

-- These are what Chrome sends when it follows a link from another site.
local BROWSER_HEADERS = table.concat({
  "Connection: keep-alive",
  'sec-ch-ua: "Chromium";v="140", "Not=A?Brand";v="24", "Google Chrome";v="140"',
  "sec-ch-ua-mobile: ?0",
  'sec-ch-ua-platform: "Windows"',
  "Upgrade-Insecure-Requests: 1",
  "User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36",
  "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8",
  "Sec-Fetch-Site: cross-site",
  "Sec-Fetch-Mode: navigate",
  "Sec-Fetch-User: ?1",
  "Sec-Fetch-Dest: document",
  "Referer: https://news.example.org/",
  "Accept-Encoding: gzip, deflate, br, zstd",
  "Accept-Language: en-US,en;q=0.9",
  "",
}, "\r\n")

local thread_count = 0

-- wrk calls setup once for each thread, before any of them starts.
function setup(thread)
  local servers = {}
  for host, port in os.getenv("SERVERS"):gmatch("([%d.]+):(%d+)") do
    servers[#servers + 1] = wrk.lookup(host, port)[1]
  end
  thread.addr = servers[thread_count % #servers + 1]
  thread:set("thread_number", thread_count)
  thread_count = thread_count + 1
end

local function after_path(headers)
  return " HTTP/1.1\r\nHost: " .. wrk.headers.Host .. "\r\n" .. headers .. "\r\n"
end

-- The file has aliases with nothing between them. After the last, the lookups start over.
local function lookups(path, headers)
  local aliases = io.open(path):read("*a")
  local rest_of_request = after_path(headers)
  local offset = 0
  return function()
    offset = (offset + ALIAS_LENGTH) % #aliases
    return "GET /" .. aliases:sub(offset + 1, offset + ALIAS_LENGTH) .. rest_of_request
  end
end

-- This is "https://example.com//" in Base64, so that etcd's values are about as long as Skiff's.
local ETCD_VALUE_PREFIX = "aHR0cHM6Ly9leGFtcGxlLmNvbS8v"

local function writes(product, round)
  local count = 0
  local rest_headers = { ["X-Api-Key"] = os.getenv("SKIFF_KEY"), ["Content-Type"] = "application/json" }
  math.randomseed(round * 100 + thread_number)
  return function()
    count = count + 1
    -- 20 digits are Base64 too, as etcd wants it. The random ones spread its keys as the hash spreads Skiff's.
    local unique = string.format("%06d%04d%02d%08d", math.random(999999), round, thread_number, count)
    if product == "etcd" then
      local body = '{"key":"' .. unique .. '","value":"' .. ETCD_VALUE_PREFIX .. unique .. '"}'
      return wrk.format("POST", "/v3/kv/put", nil, body)
    end
    if product == "rest" then
      return wrk.format("POST", "/api/v1/links", rest_headers, '{"original_url":"https://example.com/' .. unique .. '"}')
    end
    return wrk.format("POST", "/", nil, "https://example.com/" .. unique)
  end
end

-- wrk calls init in each thread, and then calls request, if there is one, for every request.
function init(args)
  local mode = args[1]
  if mode == "get" then
    request = lookups(args[2], "")
  elseif mode == "browse" then
    request = lookups(args[2], BROWSER_HEADERS)
  elseif mode == "same" then
    for name, value in BROWSER_HEADERS:gmatch("([^:]+): ([^\r]+)\r\n") do
      wrk.headers[name] = value
    end
  else
    request = writes(mode, tonumber(args[2]))
  end
end

-- wrk calls done at the end. The JSON is a wrkResult.
function done(summary, latency)
  local errors = summary.errors
  local broken = errors.connect + errors.read + errors.write + errors.timeout
  print(string.format('RESULT {"Requests": %d, "Micros": %d, "P99": %d, "Refused": %d, "Broken": %d}',
    summary.requests, summary.duration, latency:percentile(99), errors.status, broken))
end

-- wrk's requests. Its arguments are `visit KEY_FILE [HEADER]`, `once KEY_FILE` or `create API_KEY`.
-- luacheck: globals init request done, read globals wrk

---@type string[]
local agents = {
  "Mozilla/5.0 (iPhone; CPU iPhone OS 17_%d like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    .. "Version/17.5 Mobile/15E148 Safari/604.1",
  "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/1%02d.0.0.0 Mobile Safari/537.36",
  "Mozilla/5.0 (Linux; Android 14; SM-S9%02dB) AppleWebKit/537.36 (KHTML, like Gecko) SamsungBrowser/25.0 "
    .. "Chrome/121.0.0.0 Mobile Safari/537.36",
  "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 "
    .. "Instagram 3%02d.0.3.12.91 (iPhone15,2; iOS 17_5; en_US)",
  "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/1%02d.0.0.0 Safari/537.36",
  "Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:128.0) Gecko/20100101 Firefox/1%02d.0",
  "Mozilla/5.0 (iPad; CPU OS 17_%d like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148",
  "WhatsApp/2.24.%d A",
}

---@type string[]
local referrers = {
  "", "", "", "https://t.co/x%d", "https://l.instagram.com/?u=%d", "https://www.google.com/",
  "android-app://com.google.android.gm/", "https://blog%d.example/post",
}

local KEY_LENGTH = 7

---@param file string
---@param header string?
---@param once boolean Whether to take the keys in their order, and to stop after the last.
---@return fun(): string
local function visits(file, header, once)
  local keys = assert(io.open(file)):read("*a")
  local count = #keys / KEY_LENGTH
  local tails = {}
  for n = 1, 2000 do
    local referrer = referrers[math.random(#referrers)]:format(math.random(40))
    tails[n] = " HTTP/1.1\r\nHost: go.example.com\r\nAccept: text/html\r\nUser-Agent: "
      .. agents[math.random(#agents)]:format(math.random(40)) .. "\r\n"
      .. (referrer ~= "" and "Referer: " .. referrer .. "\r\n" or "")
      .. (header and header .. "\r\n" or "") .. "\r\n"
  end
  local sent = 0
  return function()
    sent = sent + 1
    if once and sent == count then
      -- wrk would wait, and count the time, until its duration is over. The shell's parent is wrk itself.
      io.popen("kill -INT $PPID"):close()
      wrk.thread:stop()
    end
    local last = (once and math.min(sent, count) or math.random(count)) * KEY_LENGTH
    return "GET /" .. keys:sub(last - KEY_LENGTH + 1, last) .. tails[math.random(#tails)]
  end
end

---@param api_key string
---@return fun(): string
local function creations(api_key)
  local run, count = math.random(1e9), 0
  local headers = { Authorization = "Bearer " .. api_key, ["Content-Type"] = "application/json" }
  return function()
    count = count + 1
    local url = ("https://shop.example.com/offers/spring-sale?utm_source=sms&c=%08d&t=%028d"):format(count, run)
    return wrk.format("POST", "/api/v1/links", headers, '{"longUrl":"' .. url .. '"}')
  end
end

---@type fun(): string
local next_request

---@param args string[]
function init(args)
  math.randomseed(os.time())
  next_request = args[1] == "create" and creations(args[2]) or visits(args[2], args[3], args[1] == "once")
end

---@return string
function request()
  return next_request()
end

---@param summary table
---@param latency table
function done(summary, latency)
  local errors = summary.errors.status + summary.errors.timeout + summary.errors.connect
  print(("summary %d %d %d %d"):format(summary.requests, summary.duration, errors, latency:percentile(99)))
end

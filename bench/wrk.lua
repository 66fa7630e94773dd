-- Sends FILES/request, with its hole filled by one of FILES/ids or, if there
-- are none, by the next number.  Arguments: FILES, zipf or uniform, a number.

local HOLE = "@@@@@@@@@@@@"

local requests, weights = {}, {}

local function uniform()
    return requests[math.random(#requests)]
end

local function zipf()
    local low, high = 1, #requests
    local drawn = math.random() * weights[high]

    while low < high do
        local middle = math.floor((low + high) / 2)

        if weights[middle] < drawn then low = middle + 1 else high = middle end
    end

    return requests[low]
end

function init(args)
    local text = io.open(args[1] .. "/request", "rb"):read("*a")
    local at, number = text:find(HOLE, 1, true), tonumber(args[3])

    if not at then
        request = function() return text end
        return
    end

    local head, tail = text:sub(1, at - 1), text:sub(at + #HOLE)

    for id in io.lines(args[1] .. "/ids") do
        local rank = #requests + 1

        requests[rank] = head .. id .. tail
        weights[rank] = (weights[rank - 1] or 0) + 1 / rank
    end

    math.randomseed(number)

    if #requests > 0 then
        request = args[2] == "zipf" and zipf or uniform
        return
    end

    request = function()
        number = number + 1
        return head .. string.format("%012.0f", number % 1e12) .. tail
    end
end

function done(summary, latency)
    local e = summary.errors

    print(string.format(
        '{"count": %d, "seconds": %f, "p99": %f, "failures": %d}',
        summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3,
        e.connect + e.read + e.write + e.status + e.timeout))
end

# An inner function mentions itself only in a branch that cannot be taken.
# goal: attempt_once(::Int64) -> Int64, dynamic calls 0, allocations 0
const RETRY = false
function attempt_once(x)
    attempt(y) = RETRY ? attempt(y - 1) : y + 1
    return attempt(x)
end
function main()
    println(attempt_once(1))
end
main()

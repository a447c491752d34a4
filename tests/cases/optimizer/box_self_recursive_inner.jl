# An inner function is boxed only because it refers to itself.
# goal: triangle(::Int64) -> Int64, dynamic calls 0, allocations 0
function triangle(n)
    function descend(k)
        return k <= 0 ? 0 : k + descend(k - 1)
    end
    return descend(n)
end
function main()
    println(triangle(6))
end
main()

# A type found only after removing a local object is published to the callers.
# goal: customer(::Int64) -> Int64, dynamic calls 0, allocations 0
mutable struct Crate
    content
end
@noinline function supplier(x)
    crate = Crate(nothing)
    crate.content = x + 1
    return crate.content
end
customer(x) = supplier(x) * 3
function main()
    println(customer(4))
end
main()

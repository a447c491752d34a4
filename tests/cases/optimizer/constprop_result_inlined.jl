# A constant flag removes the expensive branch, and the reduced body is what gets inlined.
# goal: quick(::Int64) -> Int64, dynamic calls 0, allocations 0
const JOURNAL = Any[]
Base.@constprop :aggressive function process(x, audit::Bool)
    if audit
        push!(JOURNAL, x)
        push!(JOURNAL, JOURNAL[1] + x)
        return JOURNAL[end]
    end
    return x + 1
end
quick(x) = process(x, false)
function main()
    println(quick(41))
    println(process(4, true))
end
main()

# A type revealed by removing a local object decides a later branch.
# goal: kind_of(::Int64) -> Int64, dynamic calls 0, allocations 0
function kind_of(x)
    cell = Ref{Any}(nothing)
    cell[] = x
    value = cell[]
    return value isa Int64 ? value + 1 : "other"
end
function main()
    println(kind_of(1))
    println(kind_of(1.0))
end
main()

# A local closure changes the captured variable's type, in plain view of the optimizer.
# goal: halved(::Int64) -> Float64, dynamic calls 0, allocations 0
function halved(n)
    amount = n
    halve = () -> (amount = amount / 2)
    halve()
    return amount
end
function main()
    println(halved(5))
end
main()

# A closure that stays local updates a captured total without changing its type.
# goal: running_total(::Int64) -> Int64, dynamic calls 0, allocations 0
function running_total(n)
    total = 0
    add = k -> (total += k)
    for k in 1:n
        add(k)
    end
    return total
end
function main()
    println(running_total(10))
    println(running_total(0))
end
main()

# A constant keyword value decides the return type through the keyword wrapper.
# goal: whole_share(::Int64, ::Int64) -> Int64, dynamic calls 0, allocations 0
share(total, parts; exact = true) = exact ? total / parts : div(total, parts)
whole_share(total, parts) = share(total, parts; exact = false)
function main()
    println(whole_share(17, 5))
    println(share(17, 5))
end
main()

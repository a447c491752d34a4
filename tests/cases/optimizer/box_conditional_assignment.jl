# A captured variable is assigned in both arms of a branch.
# goal: discounted(::Bool, ::Float64) -> Float64, dynamic calls 0, allocations 0
function discounted(member, price)
    if member
        rate = 0.75
    else
        rate = 1.0
    end
    apply = p -> p * rate
    return apply(price)
end
function main()
    println(discounted(true, 80.0))
    println(discounted(false, 80.0))
end
main()

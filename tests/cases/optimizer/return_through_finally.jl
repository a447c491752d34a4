# A `finally` block adds nothing to the type of a value returned from inside `try`.
# goal: with_cleanup(::Base.RefValue{Int64}, ::Float64) -> Float64, dynamic calls 0, allocations 0
function with_cleanup(open_count, x)
    open_count[] += 1
    try
        return x * 4
    finally
        open_count[] -= 1
    end
end
function main()
    open_count = Ref(0)
    println(with_cleanup(open_count, 0.5))
    println(open_count[])
end
main()

# The callee that a constant argument uncovers is itself recursive.
# goal: digits_of(::Int64) -> Int64, dynamic calls 0, allocations 0
count_digits(n::Int64) = n < 10 ? 1 : 1 + count_digits(div(n, 10))
count_digits(::Symbol) = nothing
count_digits(::Char) = 1.0
count_digits(::Nothing) = missing
Base.@assume_effects :foldable @inline function relay(x, masked::Bool)
    return count_digits(masked ? Base.inferencebarrier(x) : x)
end
digits_of(n) = relay(n, false)
function main()
    println(digits_of(7))
    println(digits_of(123456))
end
main()

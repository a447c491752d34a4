# A comprehension captures a variable that was clamped beforehand.
# goal: multiples(::Int64, ::Int64) -> Vector{Int64}, dynamic calls 0
function multiples(base, n)
    if base < 1
        base = 1
    end
    return [base * k for k in 1:n]
end
function main()
    println(multiples(3, 4))
    println(multiples(-3, 2))
end
main()

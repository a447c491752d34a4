# One variable tells what another holds, in ways that joining all paths forgets.
function by_flag(x, wanted)
    offset = wanted ? 1 : nothing
    x *= 2
    return wanted ? x + offset : x
end
function by_found(values)
    found, position = false, nothing
    for (index, value) in enumerate(values)
        if value < 0
            found = true
            position = index
        end
    end
    return found ? position + 1 : 0
end
function not_the_first_time(values)
    previous, total = nothing, 0
    for (index, value) in enumerate(values)
        if index > 1
            total += value - previous
        end
        previous = value
    end
    return total
end
function either(low::Union{Nothing, Int64}, high::Union{Nothing, Int64})
    low === nothing && high === nothing && return 0
    low === nothing && return high - 1
    return low + 1
end
function set_together(n)
    low = high = nothing
    if n > 0
        low, high = n - 1, n + 1
    end
    return low === nothing ? 0 : high - low
end
bounds_of(n) = n > 0 ? (n - 1, n + 1) : (nothing, nothing)
function returned_together(n)
    low, high = bounds_of(n)
    low === nothing && return 0
    return high - low
end
struct Outcome
    ok::Bool
    value::Union{Nothing, Int64}
end
by_tag(outcome) = outcome.ok ? outcome.value + 1 : 0
function by_mode(x, mode)
    if mode == :scaled
        factor = 2
    end
    mode == :plain && return x
    return mode == :scaled ? x * factor : -x
end
function by_sign(x)
    if x < 0
        word = "negative"
    elseif x == 0
        word = "zero"
    elseif x > 0
        word = "positive"
    end
    return word
end
@enum Light red amber green
function by_enum(light)
    if light == red
        wait = 30
    elseif light == amber
        wait = 3
    elseif light == green
        wait = 0
    end
    return wait
end
function by_saved_test(x, limit)
    is_large = x > limit
    if is_large
        excess = x - limit
    end
    return is_large && limit > 0 ? excess : 0
end
function by_threshold(n)
    if n > 0
        inverse = 1 / n
    end
    return n >= 5 ? inverse : 0.0
end
function asked(x)
    if x > 0
        root = sqrt(x)
    end
    return @isdefined(root) ? root : 0.0
end
function with_finally(x)
    local result
    try
        result = isqrt(x)
    finally
        x = 0
    end
    return result
end
function in_a_fixed_loop()
    local last_square
    for i in 1:3
        last_square = i^2
    end
    return last_square
end
#= roots
by_flag(::Int64, ::Bool)
by_found(::Vector{Int64})
not_the_first_time(::Vector{Int64})
either(::Nothing, ::Int64)
set_together(::Int64)
returned_together(::Int64)
by_tag(::Outcome)
by_mode(::Int64, ::Symbol)
by_sign(::Int64)
by_enum(::Light)
by_saved_test(::Int64, ::Int64)
by_threshold(::Int64)
asked(::Int64)
with_finally(::Int64)
in_a_fixed_loop()
=#
#= calls
by_flag(1, true)
by_flag(1, false)
by_found([1])
by_found([-1])
not_the_first_time([1, 2])
either(nothing, 1)
either(nothing, nothing)
set_together(0)
set_together(1)
returned_together(0)
returned_together(1)
by_tag(Outcome(false, nothing))
by_mode(1, :scaled)
by_mode(1, :other)
by_sign(1)
by_enum(green)
by_saved_test(1, 2)
by_threshold(0)
asked(0)
with_finally(4)
in_a_fixed_loop()
=#

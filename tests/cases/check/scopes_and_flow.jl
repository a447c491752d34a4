# Mistakes of scope and control flow, and values that only some paths produce.
module Geometry
    export area
    area(r) = 3r^2
    perimeter(r) = 6r
end
using .Geometry
not_exported(r) = perimeter(r)  # expect: undefined-name
misspelt_member(r) = Geometry.aera(r)  # expect: undefined-name
function after_loop(values)
    for value in values
        latest = value
    end
    return latest  # expect: undefined-name
end
function after_try(text)
    try
        number = parse(Int, text)
    catch
        return 0
    end
    return number  # expect: undefined-name
end
function by_mode(mode)
    if mode == :fast
        steps = 1
    elseif mode == :slow
        steps = 10
    end
    return steps  # expect: undefined-name
end
function empty_loop(values)
    local latest
    for value in values
        latest = value
    end
    return latest  # expect: undefined-name
end
function grade(score)
    if score > 50
        return "pass"
    elseif score > 0
        return "fail"
    end
end
shouted_grade(score) = uppercase(grade(score))  # expect: no-method
function fill_in!(values)
    for index in eachindex(values)
        values[index] = index
    end
end
filled_sum(values) = length(fill_in!(values))  # expect: no-method
function shadowed(values)
    length = 3
    return length(values)  # expect: no-method
end
calls = 0
function bump()
    calls += 1  # expect: undefined-name
end
function best_of(values)
    best = nothing
    for value in values
        if best === nothing || value > best
            best = value
        end
    end
    return best + 1  # expect: no-method
end
function either(flag)
    value = flag ? 1 : "one"
    return value + 1  # expect: no-method
end
function captured_position(values)
    position = findfirst(iszero, values)
    return map(value -> value + position, values)  # expect: no-method
end
function wrapped_position(values)
    positions = Pair{Symbol, Int}[]
    push!(positions, :zero => findfirst(iszero, values))  # expect: no-method
end
next_of(position) = position + 1  # expect: no-method
passed_position(values) = next_of(findfirst(iszero, values))
function is_adult(ages)
    return ages[1] > 17 ? "yes" : "no"  # expect: non-boolean
end
reading(n) = n > 0 ? n : missing
function is_high(n)
    return reading(n) > 5 && n < 100  # expect: non-boolean
end
function assigned_in_condition(n)
    while (n -= 1)  # expect: non-boolean
    end
end
function wrong_arity(values)
    return map((a, b) -> a + b, values)  # expect: no-method
end
function in_handler(text)
    try
        return parse(Int, text)
    catch problem
        return lenght(text)  # expect: undefined-name
    end
end
function in_message(n)
    n > 0 || error("bad value $m")  # expect: undefined-name
    return n
end
function year_of(text)
    return match(r"(\d{4})", text)[1]  # expect: no-method
end
function in_task(n)
    return open(io -> write(io, n + "\n"), tempname(), "w")  # expect: no-method
end
function in_comprehension(words)
    return [word.size for word in words if !isempty(word)]  # expect: no-field
end
function typed_local(n)
    total::Int = 0
    total = string(n)  # expect: no-method
    return total
end
#= roots
not_exported(::Int64)
by_mode(::Symbol)
empty_loop(::Vector{Int64})
shouted_grade(::Int64)
filled_sum(::Vector{Int64})
shadowed(::Vector{Int64})
best_of(::Vector{Int64})
either(::Bool)
captured_position(::Vector{Int64})
wrapped_position(::Vector{Int64})
passed_position(::Vector{Int64})
is_adult(::Vector{Union{Missing, Int64}})
is_high(::Int64)
assigned_in_condition(::Int64)
wrong_arity(::Vector{Int64})
year_of(::String)
in_task(::Int64)
in_comprehension(::Vector{String})
typed_local(::Int64)
=#
#= calls
not_exported(1)
misspelt_member(1)
after_loop([1])
after_try("1")
by_mode(:other)
empty_loop(Int[])
shouted_grade(0)
filled_sum([1])
shadowed([1])
bump()
best_of(Int[])
either(false)
captured_position([1])
wrapped_position([1])
passed_position([1])
is_adult([missing, 1])
is_high(0)
assigned_in_condition(2)
wrong_arity([1])
in_handler("x")
in_message(0)
year_of("x")
in_task(1)
in_comprehension(["a"])
typed_local(1)
=#

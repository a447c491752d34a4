# Misspelt globals, and locals that some path leaves unassigned.
module Geometry
export area
area(r) = 3r^2
hidden(r) = r
end
using .Geometry
function misspelt(values)
    return lenght(values)  # expect: undefined-name
end
function not_exported(r)
    return hidden(r)  # expect: undefined-name
end
function qualified(r)
    return Geometry.volume(r)  # expect: undefined-name
end
function out_of_scope(values)
    for value in values
        latest = value
    end
    return latest  # expect: undefined-name
end
function one_branch(x)
    if x > 0
        sign = 1
    elseif x < 0
        sign = -1
    end
    return sign  # expect: undefined-name
end
function never_started(values)
    for value in values
        total += value  # expect: undefined-name
    end
end
function perhaps_empty(values)
    local latest
    for value in values
        latest = value
    end
    return latest  # expect: undefined-name
end
counter = 0
function forgot_global()
    counter += 1  # expect: undefined-name
end
function swallowed(text)
    local number
    try
        number = parse(Int64, text)
    catch
    end
    return number  # expect: undefined-name
end
function in_a_string(name)
    return "Dear $nmae"  # expect: undefined-name
end
function in_a_closure(values)
    return map(value -> value * factr, values)  # expect: undefined-name
end
function start()
    global started = 1
end
since_start(now) = now - started
newer(x) = isdefined(Base, :no_such_function) ? Base.no_such_function(x) : x
older(x) = VERSION < v"1.0" ? removed_function(x) : x
function captured(n)
    total = 0
    foreach(i -> total += i, 1:n)
    return total + area(n) + counter + defined_later(n)
end
defined_later(n) = n
#= roots
misspelt(::Vector{Int64})
not_exported(::Int64)
qualified(::Int64)
out_of_scope(::Vector{Int64})
one_branch(::Int64)
never_started(::Vector{Int64})
perhaps_empty(::Vector{Int64})
forgot_global()
swallowed(::String)
in_a_string(::String)
in_a_closure(::Vector{Int64})
start()
since_start(::Int64)
newer(::Int64)
older(::Int64)
captured(::Int64)
=#
#= calls
misspelt([1])
not_exported(1)
qualified(1)
out_of_scope([1])
one_branch(0)
never_started([1])
perhaps_empty(Int64[])
forgot_global()
swallowed("a")
in_a_string("a")
in_a_closure([1])
start()
since_start(1)
newer(1)
older(1)
captured(2)
=#

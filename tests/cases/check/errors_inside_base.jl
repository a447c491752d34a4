# Base throws, but the line that gave it the wrong types is to blame.
struct Point
    x::Float64
    y::Float64
end
function pushed(values)
    push!(values, "four")  # expect: no-method
end
function stored(values)
    values[1] = nothing  # expect: no-method
end
function keyed(table)
    table["a"] = "b"  # expect: no-method
end
function summed(words)
    return sum(words)  # expect: no-method
end
function sorted(points)
    return sort(points)  # expect: no-method
end
function greatest(points)
    return maximum(points)  # expect: no-method
end
function mapped(values)
    return map(uppercase, values)  # expect: no-method
end
function broadcast_over(words)
    return words .+ 1  # expect: no-method
end
function iterated(point)
    for coordinate in point  # expect: no-method
    end
end
function collected(point)
    return collect(point)  # expect: no-method
end
function splatted(point)
    return max(point...)  # expect: no-method
end
function unpacked(point)
    x, y = point  # expect: no-method
end
function indexed(point)
    return point[1]  # expect: no-method
end
function compared(text)
    return text > 3  # expect: no-method
end
function constructed(x)
    return Point(x, "up")  # expect: no-method
end
function too_few_fields(x)
    return Point(x)  # expect: no-method
end
function converted(text)
    return Int64(text)  # expect: no-method
end
function parsed(n)
    return parse(Int64, n)  # expect: no-method
end
function declared(text)
    count::Int64 = text  # expect: no-method
end
function filtered(values)
    return filter(value -> value % 2, values)  # expect: non-boolean
end
function correct(points, words, table)
    order = sort(points; by = point -> point.x)
    counts = Dict(word => length(word) for word in words)
    text = join(sort(unique(words)), ", ") * string(order, table) * repr(Set(points))
    return text, sum(values(counts)), maximum(length, words), getproperty.(points, :y), reverse(points), points == order
end
#= roots
pushed(::Vector{Int64})
stored(::Vector{Int64})
keyed(::Dict{String, Int64})
summed(::Vector{String})
sorted(::Vector{Point})
greatest(::Vector{Point})
mapped(::Vector{Int64})
broadcast_over(::Vector{String})
iterated(::Point)
collected(::Point)
splatted(::Point)
unpacked(::Point)
indexed(::Point)
compared(::String)
constructed(::Int64)
too_few_fields(::Int64)
converted(::String)
parsed(::Int64)
declared(::String)
filtered(::Vector{Int64})
correct(::Vector{Point}, ::Vector{String}, ::Dict{String, Int64})
=#
#= calls
pushed([1])
stored([1])
keyed(Dict("a" => 1))
summed(["a", "b"])
sorted([Point(1, 2), Point(2, 1)])
greatest([Point(1, 2), Point(2, 1)])
mapped([1])
broadcast_over(["a"])
iterated(Point(1, 2))
collected(Point(1, 2))
splatted(Point(1, 2))
unpacked(Point(1, 2))
indexed(Point(1, 2))
compared("a")
constructed(1)
too_few_fields(1)
converted("1")
parsed(1)
declared("1")
filtered([1])
correct([Point(1, 2)], ["a"], Dict("a" => 1))
=#

# Lookups that may find nothing, used at once and used after a question that rules it out.
function captures(text)
    return match(r"(\d+)", text).captures  # expect: no-field
end
function doubled(text)
    number = tryparse(Int64, text)
    twice = number * 2  # expect: no-method
    return twice + number
end
function looked_up(table, key)
    return get(table, key, nothing) + 1  # expect: no-method
end
function as_index(values)
    return values[findlast(isodd, values) - 1]  # expect: no-method
end
function largest(values)
    best = nothing
    for value in values
        if best === nothing || value > best
            best = value
        end
    end
    return best + 1  # expect: no-method
end
function half(n)
    if iseven(n)
        return n ÷ 2
    end
end
function falls_off_the_end(n)
    return half(n) + 1  # expect: no-method
end
increment(x) = x + 1  # expect: no-method
passed_on(text) = increment(findfirst(',', text))
function elements(readings)
    total = 0
    for reading in readings
        total += reading  # expect: no-method
    end
    return total
end
function group(text)
    found = match(r"(\d+)-(\d+)", text)
    found === nothing && return 0
    return parse(Int64, found[1]) + parse(Int64, found.captures[2])
end
asked_first(table, key) = haskey(table, key) ? get(table, key, nothing) + 1 : 0
matched_first(text) = occursin(r"a+", text) ? match(r"a+", text).match : ""
element_tested(readings, i) = readings[i] === nothing ? 0 : readings[i] + 1
asserted(values) = findfirst(isodd, values)::Int64 + 1
with_macro(values) = @something(findfirst(isodd, values), 0) + 1
#= roots
captures(::String)
doubled(::String)
looked_up(::Dict{Symbol, Int64}, ::Symbol)
as_index(::Vector{Int64})
largest(::Vector{Int64})
falls_off_the_end(::Int64)
passed_on(::String)
elements(::Vector{Union{Nothing, Int64}})
group(::String)
asked_first(::Dict{Symbol, Int64}, ::Symbol)
matched_first(::String)
element_tested(::Vector{Union{Nothing, Int64}}, ::Int64)
asserted(::Vector{Int64})
with_macro(::Vector{Int64})
=#
#= calls
captures("a")
doubled("a")
doubled("1")
looked_up(Dict(:a => 1), :b)
as_index([2])
largest(Int64[])
falls_off_the_end(1)
passed_on("a")
elements([1, nothing])
group("1-2")
group("")
asked_first(Dict(:a => 1), :b)
matched_first("b")
element_tested([1, nothing], 2)
asserted([1])
with_macro([2])
=#

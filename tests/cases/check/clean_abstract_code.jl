# Unknown values, open interfaces, probing and custom properties are no grounds for a report.
abstract type Animal end
function sound end
greet(animal::Animal) = sound(animal) * "!"
count_legs(animal::Animal) = length(animal)
function plugin_hook end
run_hook(x::Int64) = plugin_hook(x)
same(a, b) = a == b ? 1 : 0
different(a, b) = !(a == b) && a != 1
listed(x, items::Vector{Any}) = x in items ? 1 : 0
equal_lists(a::Vector, b::AbstractVector) = a == b || any(iszero, a) ? 1 : 0
function size_or_one(x)
    try
        return length(x)
    catch
        return 1
    end
end
name_of(x) = hasproperty(x, :name) ? x.name : hasfield(typeof(x), :label) ? x.label : "none"
count_of(x) = hasmethod(length, Tuple{typeof(x)}) ? length(x) : 0
struct Bag
    items::Dict{Symbol, Int64}
end
Base.getproperty(bag::Bag, name::Symbol) = name === :items ? getfield(bag, :items) : getfield(bag, :items)[name]
Base.setproperty!(bag::Bag, name::Symbol, value) = bag.items[name] = value
function apples(bag)
    bag.apples = 3
    return bag.apples
end
struct Countdown
    from::Int64
end
Base.iterate(countdown::Countdown, left = countdown.from) = left < 1 ? nothing : (left, left - 1)
Base.length(countdown::Countdown) = countdown.from
Base.eltype(::Type{Countdown}) = Int64
counted(n) = sum(Countdown(n)) + first(collect(Countdown(n))) + maximum(abs, Countdown(n))
struct Squares <: AbstractVector{Int64}
    count::Int64
end
Base.size(squares::Squares) = (squares.count,)
Base.getindex(squares::Squares, i::Int64) = i^2
squared(n) = (sum(Squares(n) .+ 1), sort(Squares(n)), Squares(n)[[1, 2]], string(Squares(n)))
@noinline function describe(x, kind)
    kind === :text && return uppercase(x)
    kind === :number && return x + 1
    return x
end
described() = (describe("a", :text), describe(1, :number))
function flatten(x; deep = false, key = nothing)
    deep && return x[key + 1]
    return x
end
flattened(x) = (flatten(x), flatten(x; deep = true, key = 0))
unsupported(x) = throw(MethodError(unsupported, (x,)))
maybe_unsupported(x) = x > 0 ? x : unsupported(x)
#= roots
same(::Any, ::Any)
listed(::Int64, ::Vector{Any})
size_or_one(::Symbol)
name_of(::Bag)
count_of(::Symbol)
apples(::Bag)
counted(::Int64)
squared(::Int64)
described()
flattened(::Vector{Int64})
maybe_unsupported(::Int64)
=#
#= calls
same(1, 2)
listed(1, Any[2])
size_or_one(:a)
name_of(Bag(Dict()))
count_of(:a)
apples(Bag(Dict()))
counted(2)
squared(2)
described()
flattened([1])
maybe_unsupported(1)
=#

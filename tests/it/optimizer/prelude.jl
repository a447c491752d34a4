# What the generated programs call. Every value that a program computes ends up in one checksum.
mutable struct Cell
    value
end
mutable struct Counter
    value::Int
end
mutable struct Lazy
    value
    Lazy() = new()
end
struct Wrapper
    value
end
struct Point{T}
    value::T
    weight::Int
end
struct Failure <: Exception
    code::Int
end

const CHECKSUM = Ref(0)
const ESCAPED = Ref{Any}(nothing)

number(x::Int) = x
number(x::Bool) = x ? 3 : 5
number(x::Float64) = reinterpret(Int, x) >> 40
number(::Nothing) = 11
number(x::Symbol) = x === :left ? 13 : 17
number(x::Tuple) = 19 + shallow(x[1]) + 3 * shallow(x[end])
number(x::Union{Cell, Counter, Wrapper, Point}) = 23 + shallow(x.value)
number(x::Lazy) = isdefined(x, :value) ? 29 + shallow(x.value) : 31
number(x::Failure) = 37 + x.code
number(::MethodError) = 41
number(::UndefVarError) = 43
number(::UndefRefError) = 47
number(::TypeError) = 53
number(::Exception) = 59
number(::Function) = 61
shallow(x::Any) = x isa Union{Int, Bool, Float64, Nothing, Symbol} ? number(x) : 67

mix(a::Int, b::Int) = a + 2b
mix(a::Int, b::Float64) = a * b
mix(a::Float64, b::Real) = a - b
mix(::Nothing, b::Any) = b

note(x::Any) = (CHECKSUM[] = 31 * CHECKSUM[] + number(x); nothing)
gather(first::Any, rest::Vararg{Any}) = (rest..., first)
choose(a::Any, b::Any; flip::Bool = false) = flip ? b : a
twice(f::Function, x::Any) = f(f(x))
@inline guarded(f::Function, x::Any) = try f(x) catch; :right end
@noinline distant(f::Function, x::Any) = f(x)
@noinline hidden(x::Any) = Base.inferencebarrier(x)
@noinline check(x::Int) = x % 5 == 0 ? throw(Failure(x)) : x

@noinline function disturb(x::Any)
    escaped = ESCAPED[]
    ESCAPED[] = nothing
    escaped isa Union{Cell, Lazy} && (escaped.value = x)
    escaped isa Function && escaped(x)
    return nothing
end

function report(program::Function)
    CHECKSUM[] = 0
    for (a, b) in ((1, true), (10, false), (-3, true))
        ESCAPED[] = nothing
        try
            note(program(a, b))
        catch exception
            note(exception)
        end
    end
    println(CHECKSUM[])
end

# Types as values, world age, generated functions and code as data.
abstract type Shape end
Base.@kwdef struct Circle{T<:Real} <: Shape
    radius::T = 1.0
    label::String = "c"
end
primitive type Byte 8 end
println(Circle(), " ", fieldnames(Circle), fieldtypes(Circle{Int}), supertype(Circle{Int}), " ", nameof(Circle), " ", parentmodule(Circle), " ", sizeof(Byte))
println(isbitstype(Complex{Int}), isconcretetype(Circle), isabstracttype(Shape), ismutable([1]), " ", sizeof(Tuple{Int8,Int64}), " ", fieldoffset(Tuple{Int8,Int64}, 2))
println(typejoin(Int, Float64), " ", promote_type(Int8, Float32), " ", typeintersect(Union{Int,String}, Real), " ", eltype(Dict{Int,Char}), " ", Circle{Int}.parameters)
area(c::Circle) = 3c.radius^2
area(::Shape) = 0
println(hasmethod(area, Tuple{Shape}), applicable(area, 1), " ", length(methods(area)), " ", invoke(area, Tuple{Shape}, Circle()), " ", hasproperty(Circle(), :label))
println(isdefined(Main, :area), @isdefined(nowhere), isconst(Main, :area), " ", getfield(Main, :area)(Circle(2, "")), " ", Base.promote_op(+, Int, Float64))

version() = 1
function redefine()
    @eval version() = 2
    @eval newcomer() = :new
    (version(), Base.invokelatest(version))
end
println(redefine())
println(version(), " ", newcomer())
function too_new()
    f = eval(:(x -> x + 1))
    try
        f(1)
    catch exception
        (typeof(exception), Base.invokelatest(f, 1))
    end
end
println(too_new())

@generated function field_summary(x)
    pairs = [:($(QuoteNode(name)) => getfield(x, $(QuoteNode(name)))) for name in fieldnames(x)]
    :(($(pairs...),))
end
println(field_summary(Circle()))
adder = let n = 2
    Base.Experimental.@opaque (x::Int) -> x + n
end
println(adder(3))

expression = :(a + b * f(c; d = 1)[2])
println(expression, " ", expression.head, " ", expression.args[1], " ", Meta.parse("1 + 2x"), " ", eval(Meta.parse("2^10")))
macro twice(body)
    quote
        $(esc(body))
        $(esc(body))
    end
end
hits = 0
@twice global hits += 1
println(hits, " ", Base.remove_linenums!(:(if x; y else z end)), " ", @macroexpand @isdefined x)
"Halves a number."
halve(x) = x / 2
module Inner
export shout
shout(text) = uppercase(text)
__init__() = println("initialised")
end
using .Inner
println(halve(3), " ", shout("hi"), " ", names(Inner), " ", Inner.shout)
typed::Int = 1
typed = 2.0
println(typed, " ", include_string(Main, "typed + 1"))

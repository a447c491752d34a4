# Hygiene, quoting and evaluation from macros.
module Tools
export @swap, @twice, @define, @search, @outer, @keyed, @structure
helper(x) = x * 2
macro swap(a, b)
    quote
        saved = $(esc(a))
        $(esc(a)) = $(esc(b))
        $(esc(b)) = saved
    end
end
macro twice(x)
    :(helper($(esc(x))))
end
macro define(name, value)
    quote
        const hidden = $(esc(value))
        $(esc(name))(x = 1; scale::Int = 2) = hidden * x * scale
    end
end
macro search(values)
    quote
        local found = 0
        for value in $(esc(values))
            found = value
            value > 1 && @goto done
        end
        @label done
        found
    end
end
macro outer(x)
    :(let y = 1, z = 2; helper(y + z + $(esc(x))) + sum(i * y for i in 1:2) + @twice(z) end)
end
macro keyed(x)
    :(begin digits = 1; (round($(esc(x)); digits), (; digits), (digits = 2,), try error() catch e; e isa Exception end) end)
end
macro structure(name)
    quote
        struct $(esc(name)){T}
            value::T
            $(esc(name))(value::T) where {T} = new{T}(helper(value))
        end
    end
end
end
using .Tools

helper(x) = :wrong
function hygienic()
    saved, y = 1, 2
    @swap saved y
    (saved, y, @twice(y), @outer(y), @search(1:3), @search([0, 5]), @keyed(1.26))
end
println(hygienic())
@define three 3
@define four 4
@structure Doubled
println((three(), four(2; scale = 3), Doubled(2).value))

name, items = :field, [1, :b]
println((:(a.$name).args[2], :(f($(items...), $name)).args, :(:(1 + $$name)).args[1].args[3].args, QuoteNode(:(a + b)).value.head))
make() = :(a + b)
push!(make().args, :c)
println(length(make().args))

macro evaluated(x)
    Core.eval(__module__, :(const from_macro = $x))
    :(1 + $(Core.eval(__module__, x)))
end
println(@evaluated(2 * 3), " ", from_macro)
macro applied(f, x)
    esc(:($f($x)))
end
println(@applied(3) do x
    x + 1
end)
for (name, operator) in ((:plus, +), (:times, *))
    @eval $name(a, b) = map(x -> $operator(x, b), a)
end
println((plus([1], 2), times([3], 2), @static Sys.iswindows() && Sys.islinux() ? :both : :one))

Base.@kwdef struct Options
    size::Int = 1
    name = "n$size"
end
@enum Colour red green = 5
"Documented."
@inline documented(@nospecialize(x)) = @inbounds x[1]
println((Options(size = 2).name, Int(green), instances(Colour)[1], documented([4]), (@macroexpand @twice 1).args[1]))

macro doubler()
    :(double($(esc(:argument))) = 2argument)
end
parts = [:(1 + 2), :(3 + 4)]
println(((@doubler)(4), eval(quote quote $$(parts...) end end).args[2:end]))
value = 2
println((string(lazy"$value and $(value + 0.5)"), Meta.parse("α ÷ 1.5; b"), Meta.parse("a\nb", 2), Meta.parseall("a\nb").args[4]))
println((Meta.parse("f(").head, Meta.parse(")"; raise = false).head, Meta.parse(" # only"), Meta.parseatom("ab+c", 1)))

macro refusing()
    throw(DomainError(1))
end
println(try @eval @refusing catch error; (typeof(error), typeof(error.error)) end)
println(try @macroexpand @refusing catch error; typeof(error) end)

macro sole_method()
    :(countdown(n::T) where {T} = n > 0 ? countdown(n - 1) : T)
end
macro sole_inlined()
    :(@inline function inlined(x) y = 2x; y end)
end
macro sole_declaration()
    :(function declared end)
end
macro method_in_block()
    quote concealed() = 1 end
end
macro through_another()
    quote @sole_declaration end
end
@sole_method
@sole_inlined
@method_in_block
@through_another
println((countdown(2), inlined(4), length(methods(declared)), isdefined(Main, :concealed)))

macro unspecialized()
    name = gensym()
    quote
        pass_on(@nospecialize($name::Any), other) = ($(esc(name)), other)
    end
end
println((@unspecialized)(1, 2))

macro getter(name)
    quote $(esc(name))() = 1 end
end
macro with_inner_definitions()
    quote
        @getter from_inner
        Base.@kwdef struct Settings
            level = 1
        end
    end
end
@with_inner_definitions
println((from_inner(), Settings(level = 2).level))

# Optional arguments, keywords, constructors and generated functions.
attempt(f) = try f() catch error; typeof(error) end

optional(a, b = a + 1, c = b * 2, rest...) = (a, b, c, rest)
println((optional(1), optional(1, 5), optional(1, 2, 3, 4, 5)))
static(x::T, y::S = zero(T)) where {T,S<:Real} = (T, S)
println((static(1), static(1, 2.0)))

k = :global
keywords(x, y = 2, zs...; a::Int = x, b = a + y, c = k, k = 0, required, rest...) = (zs, a, b, c, required, (; rest...))
println(keywords(1; required = 0))
println(keywords(1, 3, 4, 5; b = 0, other = 1, required = 2, Dict(:a => 7)...))
println((attempt(() -> keywords(1)), attempt(() -> keywords(1; a = 1.5, required = 0))))
strict(::Int, ::Any; only::T = 1) where {T} = T
println((strict(1, 2), strict(1, 2; only = 1.0), attempt(() -> strict(1, 2; other = 1)), strict(1, 2; (;)...)))
counted(xs::Vararg{Int,N}; scale = 1) where {N} = N * scale
println((counted(1, 2), counted(1, 2, 3; scale = 2)))
unpacked((a, b), (; re) = 3 + 0im) = a + b + re
println(unpacked((1, 2)))

struct Point{T<:Real}
    x::T
    y::T
end
println((Point(1, 2), Point{Float64}(1, 2), attempt(() -> Point(1, 2.0))))
(p::Point)(scale; shift = 0) = p.x * scale + shift
Base.:+(a::Point, b::Point) = Point(a.x + b.x, a.y + b.y)
Point{T}() where {T} = Point{T}(0, 0)
println((Point(2, 3)(4; shift = 1), Point(1, 2) + Point{Int}()))

mutable struct Node{T}
    const value::T
    next::Union{Node{T},Nothing}
    spare
    Node{T}(value; next = nothing) where {T} = new(value, next)
    Node(values::Tuple) = new{Float64}(values..., :spare)
    helper(x) = x + 1
    global successor(x) = new{Int}(helper(x), nothing)
end
node = Node{Int}(1.0; next = Node{Int}(2))
println((node.next.value, isdefined(node, :spare), Node((1, nothing)).value, successor(1).value, @isdefined helper))
println((attempt(() -> Node((1,))), attempt(() -> node.value = 2)))

abstract type Shape{N} end
struct Unit <: Shape{0} end
primitive type Byte <: Signed 8 end
struct Loose; a; b::Any; end
struct Phantom{T}; value::Int; end
println((supertype(Unit), sizeof(Byte), Loose(1, 2), Phantom{Symbol}(1.0), attempt(() -> Phantom(1))))
println((Vector{<:Real} == (Vector{T} where {T<:Real}), (Pair{A,B} where {Int<:A<:Real,B<:A}), Int <: Real))

@generated summed(xs...) = foldl((sum, i) -> :($sum + xs[$i]), eachindex(xs); init = 0)
@generated named(::Val{name}, ::T; suffix = "") where {name,T} = :(string($(String(name)), $(sizeof(T)), suffix))
function either(x::NTuple{N}) where {N}
    first = x[1]
    if @generated
        :(first + $N)
    else
        first + N
    end
end
println((summed(1, 2.5, 3), named(Val(:a), 1), named(Val(:b), 0x1; suffix = "!"), either((5, 6))))

function declared end
println(attempt(declared))

let
    struct Scoped end
    Scoped(x) = Scoped()
end
restricted() = inner(::Union{map(T -> Vector{T}, (Int, Bool))...}) = :vector
element, remaining()... = 1, 2, 3
@generated refusing(x) = throw(DomainError(x))
println((Scoped(1), restricted()([1]), remaining(), attempt(() -> refusing(1))))

struct Overfull
    value::Int
    Overfull() = new(1, 2)
end
println(attempt(Overfull))

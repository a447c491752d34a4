# Printf, `show` and `display` of containers.
using Printf
@printf("%d %5.2f %-6s| %e %x %05d %c %g %+.1f%%\n", 42, pi, "ab", 12345.678, 255, 17, 'z', 1e-5, 99.5)
println(@sprintf("%10.3f|%-8d|%s", 2.5, 7, [1, 2]))
plain(value) = (show(stdout, MIME("text/plain"), value); println())
plain([1, 22, 333])
plain([1.5 2; 3 4.25])
plain(Dict(:a => [1, 2]))
plain(Set([1]))
plain(reshape(1:8, 2, 2, 2))
plain([true, false] .& true)
plain('é')
display(["a", "bc"])
x = [1 2; 3 4]
@show x x' sum(x; dims = 1)
struct Wrapper{T}
    value::T
end
mutable struct Node
    next::Union{Node,Nothing}
end
loop = Node(nothing); loop.next = loop
println(Wrapper([1.0]), " ", Wrapper(Wrapper(:a)), " ", loop, " ", [Wrapper(1), Wrapper("s")], " ", Ref(1), " ", Some(nothing), " ", 1 => 2 => 3)
println(Vector{Int}, " ", Matrix, " ", Union{Int,Nothing}, " ", Dict{K,<:Real} where {K}, " ", typeof((a = 1, b = "x")), " ", NTuple{4,Int}, " ", typeof(sin), " ", Val(3))
println(sin, " ", +, " ", Base.Iterators, " ", summary(x), " ", Int[], " ", Any[], " ", (1,), " ", Float32[1, 2], " ", [0x01], " ", [[1], [2, 3]], " ", v"1.2.3")
printstyled("plain without colour\n"; color = :red)
dump(Wrapper((1, "a")))

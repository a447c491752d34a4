# The first revealed type resolves a call whose inlining exposes a second removable object.
# goal: unwrap_twice(::Int64) -> Int64, dynamic calls 0, allocations 0
mutable struct Crate
    content
end
repack(x::Int64) = Crate(x * 2)
repack(x::Symbol) = x
repack(x::Char) = x
repack(x::Nothing) = x
function unwrap_twice(x)
    outer = Crate(x)
    inner = repack(outer.content)
    return inner.content + 1
end
function main()
    println(unwrap_twice(10))
end
main()

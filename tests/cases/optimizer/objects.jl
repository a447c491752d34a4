# Local objects with untyped fields.
mutable struct Crate
    content
end
mutable struct Pairing
    left
    right
end
mutable struct Later
    count::Int
    total::Float64
    Later() = new()
end
struct Holder
    item
end
struct Circle; r::Float64; end
struct Square; s::Float64; end
area(c::Circle) = 3c.r^2
area(s::Square) = s.s^2

# goal: nested_crates(::Int64) -> Int64, dynamic calls 0, allocations 0
function nested_crates(n::Int64)
    outer = Crate(Crate(n))
    outer.content.content += 1
    return outer.content.content
end

# goal: swapped(::Int64) -> Float64, dynamic calls 0, allocations 0
function swapped(n::Int64)
    pairing = Pairing(n, 0.5)
    pairing.left, pairing.right = pairing.right, pairing.left
    return pairing.left * pairing.right
end

# goal: crate_in_both_arms(::Bool, ::Int64) -> Int64, dynamic calls 0, allocations 0
function crate_in_both_arms(flag::Bool, n::Int64)
    crate = flag ? Crate(n) : Crate(2n)
    return crate.content + 1
end

# goal: crate_each_iteration(::Int64) -> Int64, dynamic calls 0, allocations 0
function crate_each_iteration(n::Int64)
    total = 0
    for k in 1:n
        crate = Crate(k)
        total += crate.content
    end
    return total
end

# goal: filled_later(::Int64) -> Float64, dynamic calls 0, allocations 0
function filled_later(n::Int64)
    later = Later()
    later.count = n
    later.total = 1.5
    return later.count * later.total
end

# goal: held(::Int64) -> Int64, dynamic calls 0, allocations 0
held(n::Int64) = Holder(Crate(n)).item.content * 2

# goal: union_in_crate(::Bool) -> Float64, dynamic calls 0, allocations 0
function union_in_crate(flag::Bool)
    crate = Crate(Circle(1.0))
    flag && (crate.content = Square(2.0))
    return area(crate.content)
end

# goal: function_in_crate(::Int64) -> Int64, dynamic calls 0, allocations 0
function function_in_crate(n::Int64)
    crate = Crate(abs)
    return crate.content(n)
end

# goal: splat_from_crate(::Int64) -> Int64, dynamic calls 0, allocations 0
function splat_from_crate(n::Int64)
    crate = Crate((n, 2, 3))
    return +(crate.content...)
end

# goal: crate_in_tuple(::Int64) -> Int64, dynamic calls 0, allocations 0
function crate_in_tuple(n::Int64)
    crate, step = (Crate(n), 2)
    crate.content += step
    return crate.content
end

# goal: escapes_on_error(::Int64) -> Int64, dynamic calls 0, allocations 1
function escapes_on_error(n::Int64)
    crate = Crate(n)
    n < 0 && throw(crate)
    return crate.content + 1
end

@noinline consume(x) = (Base.donotdelete(x); nothing)
# goal: read_before_escape(::Int64) -> Int64, dynamic calls 0, allocations 1
function read_before_escape(n::Int64)
    crate = Crate(n)
    result = crate.content + 1
    consume(crate)
    return result
end

# goal: prints_too(::Int64) -> Int64, dynamic calls 0, allocations 0
function prints_too(n::Int64)
    crate = Crate(n)
    n < 0 && error("negative: $n")
    return crate.content + 1
end

# goal: three_rounds(::Int64) -> Int64, dynamic calls 0, allocations 0
function three_rounds(n::Int64)
    wrap(x) = Crate(x + 1)
    return wrap(wrap(wrap(Crate(n).content).content).content).content
end

# goal: aliased(::Int64) -> Int64, dynamic calls 0, allocations 0
function aliased(n::Int64)
    first = Ref{Any}(0)
    second = first
    second[] = n
    return first[] + 1
end

attempt(f::Function, arguments...) = println(f, " ", try f(arguments...) catch exception typeof(exception) end)
attempt(nested_crates, 3)
attempt(nested_crates, 0)
attempt(nested_crates, -2)
attempt(swapped, 3)
attempt(swapped, 0)
attempt(swapped, -2)
attempt(crate_in_both_arms, true, 3)
attempt(crate_in_both_arms, false, 0)
attempt(crate_in_both_arms, true, -2)
attempt(crate_each_iteration, 3)
attempt(crate_each_iteration, 0)
attempt(crate_each_iteration, -2)
attempt(filled_later, 3)
attempt(filled_later, 0)
attempt(filled_later, -2)
attempt(held, 3)
attempt(held, 0)
attempt(held, -2)
attempt(union_in_crate, true)
attempt(union_in_crate, false)
attempt(function_in_crate, 3)
attempt(function_in_crate, 0)
attempt(function_in_crate, -2)
attempt(splat_from_crate, 3)
attempt(splat_from_crate, 0)
attempt(splat_from_crate, -2)
attempt(crate_in_tuple, 3)
attempt(crate_in_tuple, 0)
attempt(crate_in_tuple, -2)
attempt(escapes_on_error, 3)
attempt(escapes_on_error, 0)
attempt(escapes_on_error, -2)
attempt(read_before_escape, 3)
attempt(read_before_escape, 0)
attempt(read_before_escape, -2)
attempt(prints_too, 3)
attempt(prints_too, 0)
attempt(prints_too, -2)
attempt(three_rounds, 3)
attempt(three_rounds, 0)
attempt(three_rounds, -2)
attempt(aliased, 3)
attempt(aliased, 0)
attempt(aliased, -2)

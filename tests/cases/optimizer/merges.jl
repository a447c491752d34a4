# Objects that meet in phis, hold constants, or pass through other functions.
mutable struct Crate
    content
end
mutable struct Acc
    total::Float64
    n::Int
end
bump!(c) = (c.content += 1; c)

# goal: capture_in_loop(::Int64) -> Int64, dynamic calls 0, allocations 0
function capture_in_loop(n::Int64)
    s = 0
    for i in 1:n
        g = () -> s + i
        s = g()
    end
    return s
end

# goal: reassigned_after(::Int64) -> Int64, dynamic calls 0, allocations 0
function reassigned_after(n::Int64)
    k = n
    g = () -> k + 1
    a = g()
    k = 2n
    return a + g()
end

# goal: in_any(::Vector{Int64}) -> Int64, dynamic calls 0, allocations 0
function in_any(v::Vector{Int64})
    calls = 0
    any(x -> (calls += 1; x > 2), v)
    return calls
end

# goal: in_foldl(::Int64) -> Int64, dynamic calls 0, allocations 0
function in_foldl(n::Int64)
    seen = 0
    foldl((a, x) -> (seen += x; a + x), 1:n; init = 0)
    return seen
end

# goal: in_ntuple(::Int64) -> Tuple{Int64, Int64, Int64}, dynamic calls 0, allocations 0
function in_ntuple(n::Int64)
    s = n
    return ntuple(i -> (s += i), 3)
end

# goal: helper_defined_later(::Int64) -> Int64, dynamic calls 0, allocations 0
function helper_defined_later(n::Int64)
    first_step(k) = second_step(k) + 1
    second_step(k) = 2k
    return first_step(n)
end

# goal: helper_mutates(::Int64) -> Int64, dynamic calls 0, allocations 0
helper_mutates(n::Int64) = bump!(bump!(Crate(n))).content

# goal: typed_acc(::Vector{Float64}) -> Float64, dynamic calls 0, allocations 0
function typed_acc(v::Vector{Float64})
    a = Acc(0.0, 0)
    for x in v; a.total += x; a.n += 1; end
    return a.total / a.n
end

# goal: crate_loop_carried(::Int64) -> Int64, dynamic calls 0, allocations 0
function crate_loop_carried(n::Int64)
    c = Crate(0)
    for i in 1:n; c = Crate(c.content + i); end
    return c.content
end

# goal: crate_choice(::Bool) -> Int64, dynamic calls 0, allocations 0
function crate_choice(flag::Bool)
    a = Crate(1); b = Crate(2)
    return (flag ? a : b).content + 1
end

# goal: crate_maybe(::Bool) -> Int64, dynamic calls 0, allocations 0
function crate_maybe(flag::Bool)
    c = flag ? Crate(1) : nothing
    return c === nothing ? 0 : c.content + 1
end

# goal: flag_cell(::Int64) -> Int64, dynamic calls 0, allocations 0
function flag_cell(n::Int64)
    r = Ref(true)
    return r[] ? n : "no"
end

# goal: symbol_cell(::Int64) -> Int64, dynamic calls 0, allocations 0
function symbol_cell(n::Int64)
    r = Ref(:a)
    return getfield((a = n, b = "x"), r[])
end

# goal: type_cell(::Int64) -> Float64, dynamic calls 0, allocations 0
function type_cell(n::Int64)
    r = Ref{Any}(Float64)
    return r[](n)
end

# goal: choose_boxed_closure(::Bool) -> Int64, dynamic calls 0, allocations 0
function choose_boxed_closure(flag::Bool)
    s = 0
    f = flag ? (x -> s += x) : (x -> s -= x)
    f(3)
    return s
end

# goal: with_lock(::Int64) -> Int64, dynamic calls 0, allocations 0
function with_lock(n::Int64)
    s = 0
    guard(f) = try f() finally nothing end
    guard(() -> s = div(5, n))
    return s
end

# A write through the phi must reach the object that it picked.
# goal: written_through_choice(::Bool) -> Any
function written_through_choice(flag::Bool)
    a = Crate(1); b = Crate(2)
    (flag ? a : b).content = "changed"
    return a.content
end

attempt(f::Function, arguments...) = println(f, " ", try f(arguments...) catch exception typeof(exception) end)
attempt(capture_in_loop, 3)
attempt(capture_in_loop, 0)
attempt(reassigned_after, 3)
attempt(reassigned_after, 0)
attempt(in_any, [1, 9, 4])
attempt(in_any, Int64[])
attempt(in_foldl, 3)
attempt(in_foldl, 0)
attempt(in_ntuple, 3)
attempt(in_ntuple, 0)
attempt(helper_defined_later, 3)
attempt(helper_defined_later, 0)
attempt(helper_mutates, 3)
attempt(helper_mutates, 0)
attempt(typed_acc, [1.0, 2.0])
attempt(typed_acc, [0.5])
attempt(crate_loop_carried, 3)
attempt(crate_loop_carried, 0)
attempt(crate_choice, true)
attempt(crate_choice, false)
attempt(crate_maybe, true)
attempt(crate_maybe, false)
attempt(flag_cell, 3)
attempt(flag_cell, 0)
attempt(symbol_cell, 3)
attempt(symbol_cell, 0)
attempt(type_cell, 3)
attempt(type_cell, 0)
attempt(choose_boxed_closure, true)
attempt(choose_boxed_closure, false)
attempt(with_lock, 3)
attempt(with_lock, 0)
attempt(written_through_choice, true)
attempt(written_through_choice, false)

# Closures whose boxes go.

# goal: two_closures_share(::Int64) -> Int64, dynamic calls 0, allocations 0
function two_closures_share(n::Int64)
    count = 0
    up = () -> (count += 2)
    down = () -> (count -= 1)
    for _ in 1:n
        up(); down()
    end
    return count
end

# goal: widens_in_loop(::Int64) -> Union{Float64, Int64}, dynamic calls 0, allocations 0
function widens_in_loop(n::Int64)
    total = 0
    add = k -> (total += k / 2)
    for k in 1:n
        add(k)
    end
    return total
end

# goal: nested_closures(::Int64) -> Int64, dynamic calls 0, allocations 0
function nested_closures(n::Int64)
    x = n
    outer = function ()
        inner = () -> (x += 1)
        inner(); inner()
    end
    outer()
    return x
end

# goal: through_foreach(::Vector{Int64}) -> Int64, dynamic calls 0, allocations 0
function through_foreach(values::Vector{Int64})
    total = 0
    foreach(values) do value
        total += value
    end
    return total
end

# goal: through_tuple_foreach(::Int64) -> Int64, dynamic calls 0, allocations 0
function through_tuple_foreach(n::Int64)
    total = 0
    foreach(k -> (total += k), (n, 2, 3))
    return total
end

make_counter() = (count = 0; () -> (count += 1))
# goal: returned_counter(::Int64) -> Int64, dynamic calls 0, allocations 0
function returned_counter(n::Int64)
    next = make_counter()
    next(); next()
    return next() + n
end

# goal: assigned_after_capture(::Int64) -> Int64, dynamic calls 0, allocations 0
function assigned_after_capture(n::Int64)
    read = () -> late + 1
    late = n
    return read()
end

# goal: box_in_try(::Int64) -> Int64, dynamic calls 0, allocations 0
function box_in_try(n::Int64)
    state = 0
    step = () -> (state += 1)
    try
        step()
        div(10, n)
        step()
    catch
        state += 100
    end
    return state
end

# goal: optional_best(::Vector{Int64}) -> Int64, dynamic calls 0, allocations 0
function optional_best(values::Vector{Int64})
    best = nothing
    consider = x -> (best = best === nothing ? x : max(best, x))
    for value in values
        consider(value)
    end
    return best === nothing ? 0 : best
end

# goal: long_closure(::Int64) -> Int64, dynamic calls 0, allocations 0
function long_closure(n::Int64)
    a = 0; b = 1
    step = function (k)
        for _ in 1:k
            a, b = b, a + b
            a > 1000 && (a = div(a, 3) + rem(b, 7))
        end
    end
    step(n)
    return a
end

# goal: keyword_closure(::Int64) -> Float64, dynamic calls 0, allocations 0
function keyword_closure(n::Int64)
    total = 0.0
    add(k; scale = 1.0) = (total += k * scale)
    add(n); add(n; scale = 2.0)
    return total
end

# goal: do_block(::Int64) -> Int64, dynamic calls 0, allocations 0
function do_block(n::Int64)
    result = 0
    apply(f) = f(n)
    apply() do k
        result = k * 2
    end
    return result
end

# goal: generator_sum(::Int64) -> Int64, dynamic calls 0, allocations 0
function generator_sum(n::Int64)
    scale = 1
    n > 5 && (scale = 2)
    return sum(scale * k for k in 1:n; init = 0)
end

# goal: with_finally(::Int64) -> Int64, dynamic calls 0, allocations 0
function with_finally(n::Int64)
    depth = 0
    enter = () -> (depth += 1)
    try
        enter()
        return div(depth, n)
    finally
        depth -= 1
    end
end

# goal: while_flag(::Int64) -> Int64, dynamic calls 0, allocations 0
function while_flag(n::Int64)
    done = false; steps = 0
    advance = () -> (steps += 1; done = steps >= n)
    while !done
        advance()
    end
    return steps
end

# goal: typed_box(::Int64) -> Int64, dynamic calls 0, allocations 0
function typed_box(n::Int64)
    total::Int64 = 0
    add = k -> (total += k)
    add(n); add(n)
    return total
end

attempt(f::Function, arguments...) = println(f, " ", try f(arguments...) catch exception typeof(exception) end)
attempt(two_closures_share, 3)
attempt(two_closures_share, 0)
attempt(two_closures_share, -2)
attempt(widens_in_loop, 3)
attempt(widens_in_loop, 0)
attempt(widens_in_loop, -2)
attempt(nested_closures, 3)
attempt(nested_closures, 0)
attempt(nested_closures, -2)
attempt(through_foreach, [3, 9, 4])
attempt(through_foreach, Int64[])
attempt(through_foreach, [-1])
attempt(through_tuple_foreach, 3)
attempt(through_tuple_foreach, 0)
attempt(through_tuple_foreach, -2)
attempt(returned_counter, 3)
attempt(returned_counter, 0)
attempt(returned_counter, -2)
attempt(assigned_after_capture, 3)
attempt(assigned_after_capture, 0)
attempt(assigned_after_capture, -2)
attempt(box_in_try, 3)
attempt(box_in_try, 0)
attempt(box_in_try, -2)
attempt(optional_best, [3, 9, 4])
attempt(optional_best, Int64[])
attempt(optional_best, [-1])
attempt(long_closure, 3)
attempt(long_closure, 0)
attempt(long_closure, -2)
attempt(keyword_closure, 3)
attempt(keyword_closure, 0)
attempt(keyword_closure, -2)
attempt(do_block, 3)
attempt(do_block, 0)
attempt(do_block, -2)
attempt(generator_sum, 3)
attempt(generator_sum, 0)
attempt(generator_sum, -2)
attempt(with_finally, 3)
attempt(with_finally, 0)
attempt(with_finally, -2)
attempt(while_flag, 3)
attempt(while_flag, 0)
attempt(while_flag, -2)
attempt(typed_box, 3)
attempt(typed_box, 0)
attempt(typed_box, -2)

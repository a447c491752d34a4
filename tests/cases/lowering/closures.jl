# Captured variables behave as shared, whether or not they are boxed.
call_all(fs) = map(f -> f(), fs)

function later()
    x = 1
    f = () -> x
    x = 2
    f()
end
function per_iteration()
    own, shared = [], []
    local outer
    for i in 1:3
        inner = i
        outer = i
        push!(own, () -> inner + i)
        push!(shared, () -> outer)
    end
    call_all(own), call_all(shared)
end
function through_goto()
    fs, n = [], 0
    @label top
    n += 1
    value = n
    push!(fs, () -> value)
    n < 3 && @goto top
    call_all(fs)
end
function in_condition(flag)
    x = 1
    fs = []
    if flag && (push!(fs, () -> x); false)
    else
        x = 2
    end
    call_all(fs)
end
function in_handler()
    x, f = 1, nothing
    try
        f = () -> x
        error()
    catch
        x = 2
    end
    f()
end
function before_break()
    x, f = 1, nothing
    while true
        if x == 1
            f = () -> x
            break
        end
    end
    x = 2
    f()
end
function maybe(flag)
    flag && (x = 1)
    f = () -> @isdefined(x) ? x : :unset
    f()
end
function returned_through_finally()
    x = 1
    try
        if x == 1
            return () -> x
        end
    finally
        x = 2
    end
end
println((later(), per_iteration(), through_goto(), in_condition(true), in_handler(), before_break()))
println((maybe(true), maybe(false), returned_through_finally()()))

function inner_functions(x::T) where {T}
    factorial(n; unit = one(T)) = n <= 1 ? unit : n * factorial(n - 1; unit)
    is_even(n) = n == 0 || is_odd(n - 1)
    is_odd(n) = n != 0 && is_even(n - 1)
    kind(::T) = :same
    kind(other, extra = x) = extra
    deep = () -> () -> () -> (x, T)
    factorial(5), is_even(7), kind(x), kind("other"), kind(1, 2), deep()()()
end
println(inner_functions(1.5))

function replaced()
    f(n) = n == 0 ? :first : f(n - 1)
    old = f
    f = n -> :second
    old(1)
end
println(replaced())

function anonymous_recursion(n)
    factorial = (k; unit = 1) -> k < 2 ? unit : k * factorial(k - 1; unit)
    factorial(n; unit = 2)
end
println(anonymous_recursion(4))

let count = 0, step = 2
    global tick() = count += step
    global tock(; by = step) = count -= by
end
println((tick(), tick(), tock(), tock(by = 5)))

for T in (Int8, Int16)
    global width(::T) = sizeof(T)
end
println((width(Int8(1)), width(Int16(1))))

function accumulate_all(values)
    total = 0
    foreach(values) do (weight, value)
        total += weight * value
    end
    total
end
println(accumulate_all([(1, 2), (3, 4)]))
println((function (a, b = 2; c = 3) a + b + c end)(1), " ", ((a; b = 1) -> a - b)(5; b = 2), " ", ((x...) -> x)(1, 2))

first_version() = () -> 1
held = first_version()
first_version() = () -> 2
println((held(), first_version()()))

function listed(a)
    b = 2
    local c
    sort!(collect(keys(Base.@locals)))
end
println(listed(1))

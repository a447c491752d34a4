# Destructuring, updating operators, declared types and the order of evaluation.
note(x) = (print(x, " "); x)
attempt(f) = try f() catch error; typeof(error) end

function patterns()
    a, (b, c), d... = 1, (2, 3), 4, 5
    first, middle..., last = [1, 2, 3, 4]
    front..., back = "abc"
    (; re, im) = 1 + 2Base.im
    _, _, z = 7:9
    (p::Float64, q), = ((1, 2),)
    a, b = b, a
    (a, b, c, d, first, middle, last, front, back, re, im, z, p, q)
end
println(patterns())
println(attempt(() -> ((a, b, c) = (1, 2); a)))

function chained()
    x = y = [0, 0, 0]
    i = 1
    x[i], i = 5, 3
    x[end] += 2
    x[begin+1] = i += 1
    whole = (m, n) = 8:10
    (x, y === x, i, whole, m, n)
end
println(chained())

function order()
    v = [1, 2]
    note(v)[note(1)] = note(9)
    note(v)[note(2)] += note(3)
    x = 1
    println((x, x += 1, x, (x = 10) + x))
    v
end
println(order())

function declared(n)
    local x::Float64 = n
    y::UInt8 = 3
    x += 1
    result = (y = 4.0)
    bump() = (x = 2; x)
    (x, y, result, bump(), attempt(() -> y = 300))
end
println(declared(1))

counter::Int = 0
count!() = global counter += 1.0
println((count!(), counter, attempt(() -> global counter = 0.5)))
const A, B = 1, 2
const C::Float64 = 3
Pairs{T} = Vector{Pair{T,T}}
println((A, B, C, Pairs{Int}))

mutable struct Cell
    value::Int
    inner
end
cell = Cell(1, Cell(2, nothing))
cell.inner.value *= 4
cell.value, cell.inner.inner = 2.0, :x
println(cell.value, " ", cell.inner.value, " ", cell.inner.inner)

a, b = 1, 2
println((; a, b, :c => 3, (d = 4, a = 5)..., cell.value), (a = 1,), (;))
println(note(1) < note(2) <= note(2) > note(3) == note(4))

# Where one variable is assigned twice, which value stays depends on what the right side reads.
for left in (:(v, w, v), :(v, v, w), :(w, v, v)), first in (:x, :v, :(x + 0)), middle in (:v, :w, 7), last in (:y, :v, :(y + 0))
    print(eval(:(let v = 1, w = 2, x = 3, y = 4; $left = $first, $middle, $last; (v, w) end)))
end
println()
for left in (:(i, a[i]), :(i, a[i + j - 2])), right in (:(j, 5), :(2, 5), :(j + 0, 5))
    print(eval(:(let i = 1, j = 2, a = [0, 0]; $left = $right; a end)))
end
println()

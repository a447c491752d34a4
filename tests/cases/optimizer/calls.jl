# Union splits, splats and opaque closures.
struct Circle; r::Float64; end
struct Square; s::Float64; end
area(c::Circle) = 3c.r^2
area(s::Square) = s.s^2

# goal: missing_arm(::Bool) -> Float64, dynamic calls 0, allocations 0
missing_arm(flag::Bool) = area(flag ? Circle(1.0) : nothing)

# goal: splat_pair(::Pair{Int64, Int64}) -> Int64, dynamic calls 0, allocations 0
splat_pair(pair::Pair{Int64, Int64}) = max(pair...)

# goal: opaque(::Int64) -> Int64, dynamic calls 0, allocations 0
function opaque(n::Int64)
    add = Base.Experimental.@opaque (k::Int64) -> k + n
    return add(2)
end

attempt(f::Function, arguments...) = println(f, " ", try f(arguments...) catch exception typeof(exception) end)
attempt(missing_arm, true)
attempt(missing_arm, false)
attempt(splat_pair, 1 => 2)
attempt(splat_pair, 5 => 3)
attempt(splat_pair, 0 => 0)
attempt(opaque, 3)
attempt(opaque, 0)
attempt(opaque, -2)

# Control flow and errors that must survive optimization.
using Base.ScopedValues
mutable struct Crate
    content
    Crate() = new()
    Crate(content) = new(content)
end
mutable struct Guarded
    @atomic count::Int
    const name::Symbol
end

# goal: irreducible(::Int64) -> Int64, dynamic calls 0, allocations 0
function irreducible(n)
    crate = Crate(0)
    n > 1 && @goto second
    @label first
    crate.content += 1
    @label second
    crate.content += 10
    (n += 1) < 4 && @goto first
    return crate.content
end
@inline function backwards(n)
    @goto start
    @label finish
    return late
    @label start
    late = 2n
    @goto finish
end
inlines_gotos(n) = backwards(n) + (@inline irreducible(n)) + (@inline irreducible(3))

function swaps(n)
    a, b = 1, 2.5
    for _ in 1:n
        a, b = b, a
    end
    return a
end
function fresh_each_time(n)
    previous = Crate(0)
    total = 0
    for k in 1:n
        current = Crate(k)
        current.content += 1
        total = 10total + previous.content
        previous = current
    end
    return total
end
function identity_matters(n)
    a, b = Crate(1), Crate(1)
    return (n > 1 ? a : b) === a
end
function unset_each_time(n)
    for k in 1:2
        local value
        k == 1 && (value = n)
        k == 2 && n > 1 && return value
    end
end
unset_field(n) = (crate = Crate(); n > 1 && (crate.content = n); crate.content)
not_a_condition(n) = Crate(n > 1 ? n : true).content ? 1 : 2
ignored_condition(n) = (if n > 1 ? n : true end; 1)
wrong_assertion(n) = Crate(n > 1 ? 1.5 : n).content::Int
constant_field(n) = (guarded = Guarded(n, :a); n > 1 && setfield!(guarded, :name, :b); guarded.name)
atomic_field(n) = (guarded = Guarded(n, :a); n > 1 && setfield!(guarded, :count, 0); @atomic guarded.count += 1)
past_the_end(n) = n > 1 ? (n, n)[3] : getfield(Crate(n), 2)
unknown_parameter(::Union{T, Nothing}) where {T} = T
missing_parameter(n) = unknown_parameter(n > 1 ? nothing : n)
tied(::T, ::T) where {T} = :same
tied(::Any, ::Any) = :different
diagonal(n) = tied(Base.inferencebarrier(n > 1 ? 1.0 : 1), n)
vague(::Int, ::Any) = 1
vague(::Any, ::Int) = 2
ambiguous(n) = vague(n, n > 1 ? n : nothing)
wide(x::Real) = x
wrong_invoke(n) = invoke(wide, Tuple{Real}, n > 1 ? :symbol : n)
splats_nothing(n) = +((n > 1 ? nothing : (n, 2))...)
splats_many(n) = tuple((n, 1)..., (a = 2.5,)..., (n => :b)..., n)
opaque_result(n) = (Base.Experimental.@opaque Tuple{Any} -> Int x -> x)(n > 1 ? :symbol : n)
Base.@propagate_inbounds element(values, index) = values[index]
checked(n) = element([1], n)
absent_global(n) = n > 1 ? never_defined : n

function nested_handlers(n)
    stage = Crate(:start)
    try
        try
            stage.content = 1
            n > 1 && throw(:inner)
            stage.content = 2.5
        catch
            stage.content = (stage.content,)
            rethrow()
        finally
            stage.content = (stage.content, :cleaned)
        end
    catch
    end
    return stage.content
end
function leaves_two(n)
    count = 0
    for k in 1:3
        try
            try
                count += 1
                k < n && continue
                k == 2 && break
                div(1, 0)
            finally
                count *= 2
            end
        catch
            count += 100
        end
    end
    return count
end
const LEVEL = ScopedValue(0)
scoped(n) = (seen = Crate(0); @with LEVEL => n (seen.content = LEVEL[]); seen.content + LEVEL[])

for f in (irreducible, inlines_gotos, swaps, fresh_each_time, identity_matters, unset_each_time, unset_field,
          not_a_condition, ignored_condition, wrong_assertion, constant_field, atomic_field, past_the_end,
          missing_parameter, diagonal, ambiguous, wrong_invoke, splats_nothing, splats_many, opaque_result, checked,
          absent_global, nested_handlers, leaves_two, scoped), n in (1, 3)
    println(f, " ", try f(n) catch exception typeof(exception) end)
end

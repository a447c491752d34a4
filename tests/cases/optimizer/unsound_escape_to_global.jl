# The closure escapes into a global and an unrelated call runs it, so the stored Int64 cannot be forwarded.
# The Box stays; the inferred type must include Int64 and String.
# goal: watched(::Int64) -> Any
const HOOKS = Any[]
@noinline function fire()
    for hook in HOOKS
        hook()
    end
    empty!(HOOKS)
    return nothing
end
function watched(n)
    state = n
    n > 0 && push!(HOOKS, () -> (state = "fired"))
    state = n + 1
    fire()
    return state
end
function main()
    println(repr(watched(1)))
    println(repr(watched(-5)))
end
main()

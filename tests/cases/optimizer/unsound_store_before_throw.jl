# An opaque callee runs the closure, which changes the type and throws, so the handler sees the new value.
# The store survives the exception; the inferred type must include Int64 and Symbol.
# goal: guarded(::Int64) -> Any
@noinline run_opaque(f) = Base.inferencebarrier(f)()
function guarded(n)
    status = n
    try
        run_opaque() do
            if n < 0
                status = :negative
                error("rejected")
            end
        end
    catch
        return status
    end
    return n
end
function main()
    println(repr(guarded(3)))
    println(repr(guarded(-3)))
end
main()

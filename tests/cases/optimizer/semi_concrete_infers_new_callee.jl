# With the flag known, an untyped call in a pure callee gets a concrete argument and has to be inferred afresh.
# goal: unmasked(::Float32) -> Tuple{Float32, Float32}, dynamic calls 0, allocations 0
@noinline duplicate(x::Number) = (x, x)
@noinline duplicate(x::Symbol) = x
@noinline duplicate(x::Char) = x
@noinline duplicate(x::Nothing) = x
Base.@assume_effects :foldable @inline function relay(x, masked::Bool)
    value = masked ? Base.inferencebarrier(x) : x
    return duplicate(value)
end
unmasked(x) = relay(x, false)
function main()
    println(unmasked(1.5f0))
    println(relay('q', true))
end
main()

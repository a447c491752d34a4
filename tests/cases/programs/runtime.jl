# What Julia's runtime does for a program: timers, atomics, finalizers, logging and failed macros.
woken = Int[]
@sync for delay in (3, 1, 2)
    @async (sleep(delay / 100); push!(woken, delay))
end
println(woken)

tally = Threads.Atomic{Int}(1)
println(Threads.atomic_add!(tally, 2), " ", Threads.atomic_cas!(tally, 3, -4), " ", Threads.atomic_max!(tally, -9), " ", tally[])

resource = Ref(1)
finalizer(_ -> println("finalized"), resource)
finalize(resource)
finalize(resource)

Base.CoreLogging.with_logger(Base.CoreLogging.SimpleLogger(stdout)) do
    @warn "careful" amount = 3 _file = nothing _line = nothing _module = nothing
end

macro refuse()
    error("refused")
end
for expression in (:(@refuse), :(@unheard_of))
    try
        eval(expression)
    catch exception
        println(typeof(exception), " ", typeof(exception.error))
    end
end

function unassigned(record)
    local never
    try
        (never, record.missing_field)
    catch exception
        typeof(exception)
    end
end
primitive type Triple 24 end
println(unassigned((;)), " ", reinterpret(Triple, (0x01, 0x02, 0x03)), " ", 1 // 3 < big(0.5))

using Random
println(rand(Xoshiro(1), 100)[[1, 100]], rand(Xoshiro(2), Float32, 100)[[1, 100]])

# Tasks, channels, locks, atomics and scoped values, on one thread.
squares = Channel{Int}(2) do channel
    foreach(i -> put!(channel, i^2), 1:5)
end
println(take!(squares))
println(collect(squares))
order = String[]
@sync for name in ("a", "b")
    @async for step in 1:2
        push!(order, "$name$step")
        yield()
    end
end
println(order)
println(fetch(Threads.@spawn sum(1:10)), " ", asyncmap(x -> 2x, 1:3))
failing = @async error("inside")
try
    wait(failing)
catch exception
    println(typeof(exception), " ", istaskfailed(failing), " ", failing.result.msg)
end
guard = ReentrantLock()
println(lock(() -> islocked(guard), guard), " ", islocked(guard))
task_local_storage(:key, 1)
println(task_local_storage(:key), " ", fetch(@async haskey(task_local_storage(), :key)))
mutable struct Counter
    @atomic count::Int
end
counter = Counter(0)
@atomic counter.count += 2
println(@atomicswap(counter.count = 5), " ", @atomicreplace(counter.count, 5 => 6), " ", @atomic counter.count)
totals = zeros(Int, 4)
Threads.@threads for i in 1:4
    totals[i] = i
end
println(totals)
using Base.ScopedValues
const level = ScopedValue(0)
println(with(() -> (level[], fetch(@async level[])), level => 1), " ", level[])

once = Timer(0.01)
wait(once)
ticks = Channel{Int}(10)
repeating = Timer(_ -> put!(ticks, 1), 0; interval = 0.01)
println(sum(take!(ticks) for _ in 1:3), " ", isopen(once), " ", isopen(repeating))
close(repeating)
cancelled = Timer(_ -> println("too late"), 60)
close(cancelled)
println(isopen(repeating), " ", try wait(cancelled) catch error; typeof(error) end)

# Prints the signatures of the precompiled instances that Julia's own log shows as directly invalidated by the
# argument: a file to include, or the name of a package to load.

function load(target::String)::Vector{Any}
    log = ccall(:jl_debug_method_invalidation, Any, (Cint,), 1)
    isfile(target) ? Base.include(Main, target) : Base.require(Main, Symbol(target))
    ccall(:jl_debug_method_invalidation, Any, (Cint,), 0)
    return log
end

"""
The log lists callers with their depths, and then what they called: an instance, whose direct callers have depth 1,
or a signature that no method covered, whose direct callers have depth 0.
"""
function direct_callers(log::Vector{Any})::Base.IdSet{Any}
    direct, callers = Base.IdSet{Any}(), Any[]
    for index in 1:length(log)
        entry, next = log[index], get(log, index + 1, nothing)
        if entry isa Core.MethodInstance && next isa Integer
            push!(next == 0 ? direct : callers, next == 0 ? entry : (entry, next))
        elseif entry isa Type || entry isa String
            entry == "jl_method_table_insert" && foreach(((caller, depth),) -> depth == 1 && push!(direct, caller), callers)
            empty!(callers)
        end
    end
    return direct
end

function shipped_instances()::Base.IdSet{Any}
    instances = Base.IdSet{Any}()
    Base.visit(Core.methodtable) do method::Method
        for instance in Base.specializations(method)
            ccall(:jl_object_in_image, UInt8, (Any,), instance) != 0 && push!(instances, instance)
        end
    end
    return instances
end

# Taken first, since packages bring images of their own.
const SHIPPED = shipped_instances()
for instance in direct_callers(load(ARGS[1]))
    instance in SHIPPED && println(instance.specTypes)
end

# Times Julia's own compiler from an empty inference cache, with the compiler itself already warm.
# Each line of standard input is one job: its calls, separated by tabs. For each, prints the fastest of RUNS
# without and with the optimizer, in milliseconds, and the number of instances.
#
#     julia --startup-file=no time_compiler.jl SOURCE RUNS

module Cold

const CC = Base.Compiler
const Compiled = IdDict{Core.MethodInstance,Core.CodeInstance}

struct Cache
    compiled::Compiled
end

struct Interpreter <: CC.AbstractInterpreter
    optimize::Bool
    world::UInt
    cache::Cache
    locals::Vector{CC.InferenceResult}
end

CC.InferenceParams(::Interpreter) = CC.InferenceParams()
CC.OptimizationParams(::Interpreter) = CC.OptimizationParams()
CC.may_optimize(interpreter::Interpreter) = interpreter.optimize
CC.get_inference_world(interpreter::Interpreter) = interpreter.world
CC.get_inference_cache(interpreter::Interpreter) = interpreter.locals
CC.cache_owner(interpreter::Interpreter) = interpreter.cache
CC.code_cache(interpreter::Interpreter) = CC.WorldView(interpreter.cache, CC.WorldRange(interpreter.world))

const View = CC.WorldView{Cache}
CC.get(view::View, instance::Core.MethodInstance, default::Any) = get(view.cache.compiled, instance, default)
CC.haskey(view::View, instance::Core.MethodInstance) = haskey(view.cache.compiled, instance)
CC.getindex(view::View, instance::Core.MethodInstance) = view.cache.compiled[instance]
CC.setindex!(view::View, code::Core.CodeInstance, instance::Core.MethodInstance) = (view.cache.compiled[instance] = code)

"Milliseconds to compile every method that the signatures match, and how many instances that took."
function compile(signatures::Vector{Type}, optimize::Bool)::Tuple{Float64,Int}
    cache, world = Cache(Compiled()), Base.get_world_counter()
    matches = [match for signature in signatures for match in Base._methods_by_ftype(signature, -1, world)]
    GC.gc(false)
    seconds = @elapsed for match in matches
        instance = CC.specialize_method(match)
        haskey(cache.compiled, instance) && continue
        interpreter = Interpreter(optimize, world, cache, [])
        state = CC.InferenceState(CC.InferenceResult(instance), :global, interpreter)
        isnothing(state) || CC.typeinf(interpreter, state)
    end
    return 1000seconds, length(cache.compiled)
end

"The signature that a call such as `sum(::Vector{Int64})` stands for, in `Main`."
function signature_of(call::AbstractString)::Type
    type_of(part::Any) = Meta.isexpr(part, :(::)) ? last(part.args) : :(Core.Typeof($part))
    parsed = Meta.parse(call)
    parts = parsed.head === :call ? parsed.args : [parsed.head; parsed.args]
    return Core.eval(Main, :(Tuple{$(map(type_of, parts)...)}))
end

function main(runs::Int)::Nothing
    compile(Type[Tuple{typeof(sin),Int}], true)
    for job in eachline(stdin)
        signatures = Type[signature_of(call) for call in split(job, '\t')]
        # Without its optimizer, Julia takes minutes for a job of thousands of calls.
        infer_ms = length(signatures) > 1 ? NaN : first(minimum(compile(signatures, false) for _ in 1:runs))
        compile_ms, instances = minimum(compile(signatures, true) for _ in 1:runs)
        println(infer_ms, ' ', compile_ms, ' ', instances)
    end
end

end

include(abspath(ARGS[1]))
Cold.main(parse(Int, ARGS[2]))

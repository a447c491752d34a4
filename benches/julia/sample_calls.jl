# Prints calls with Julia's own answers, as a table of `call`, `return_type` and `effects`.
#
#     julia --startup-file=no sample_calls.jl COUNT SEED   # half precompiled instances, half calls of exported functions
#     julia --startup-file=no sample_calls.jl              # every precompiled instance, without answers

module Sample

using Random: Xoshiro, shuffle!

const ARGUMENT_TYPES = Any[
    Int, Int32, UInt8, Bool, Float64, Float32, ComplexF64, Rational{Int}, BigInt, Char, String, SubString{String},
    Symbol, Nothing, Missing, Vector{Int}, Vector{Float64}, Vector{String}, Vector{Any}, Matrix{Float64}, BitVector,
    UnitRange{Int}, StepRange{Int,Int}, Tuple{Int,Int}, Tuple{Int,String}, Pair{Symbol,Int}, Dict{String,Int},
    Set{Int}, IOBuffer, Regex, Type{Int}, Type{Float64}, typeof(identity), typeof(+), typeof(isodd),
    Union{Nothing,Int}, Union{Int,Float64}, Integer, AbstractString, AbstractVector, Any,
]

function precompiled_signatures()::Vector{Type}
    signatures = Type[]
    Base.visit(Core.methodtable) do method::Method
        Base.moduleroot(method.module) === Main && return
        for instance in Base.specializations(method)
            isdefined(instance, :cache) && push!(signatures, instance.specTypes)
        end
    end
    return signatures
end

"Whether the type reads back from its printed form in a process without this script."
function is_printable(signature::Type)::Bool
    try
        text = repr(signature)
        return !occursin("Main.", text) && Core.eval(Main, Meta.parse(text)) == signature
    catch
        return false
    end
end

function exported_signatures(rng::Xoshiro, count::Int)::Vector{Type}
    values = [getglobal(Base, name) for name in names(Base) if Base.isexported(Base, name) && isdefined(Base, name)]
    functions = filter(value -> value isa Function && !(value isa Core.Builtin), values)
    signatures = Set{Type}()
    while length(signatures) < count
        signature = Tuple{typeof(rand(rng, functions)),rand(rng, ARGUMENT_TYPES, rand(rng, 1:3))...}
        Core._hasmethod(signature) && push!(signatures, signature)
    end
    return sort!(collect(signatures); by = repr)
end

function main(arguments::Vector{String})::Nothing
    precompiled = precompiled_signatures()
    if isempty(arguments)
        foreach(println, Iterators.filter(is_printable, precompiled))
        return
    end
    count, seed = parse.(Int, arguments)
    rng = Xoshiro(seed)
    sampled = collect(Iterators.take(Iterators.filter(is_printable, shuffle!(rng, precompiled)), count ÷ 2))
    println("call\treturn_type\teffects")
    for signature in [sampled; exported_signatures(rng, count - count ÷ 2)]
        function_type = fieldtype(signature, 1)
        function_type <: Core.Builtin && continue
        interpreter = Base.Compiler.NativeInterpreter()
        matches = Base.Compiler._findall_matches(interpreter, signature).matches
        results = (something(Base.Compiler.typeinf_type(interpreter, match), Any) for match in matches)
        result = foldl(Base.Compiler.tmerge, results; init = Union{})
        println(signature, '\t', result, '\t', Base.Compiler._infer_effects(interpreter, signature, true))
    end
end

end

Sample.main(ARGS)

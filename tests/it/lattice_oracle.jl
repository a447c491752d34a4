# Reads facts, one a line (`::T`, or a constant), and prints what Julia's compiler makes of each one and each pair.

const Compiler = Base.Compiler
const SHOWN = IdDict{Any, String}()
const LATTICE = Compiler.fallback_lattice

function fact(text::AbstractString)::Any
    startswith(text, "::") && return Core.eval(Main, Meta.parse(text[3:end]))
    return Core.Const(Core.eval(Main, Meta.parse(text)))
end

function shown(@nospecialize(value::Any))::String
    return haskey(SHOWN, value) ? SHOWN[value] : (SHOWN[value] = string(value))
end

function describe(@nospecialize(result::Any))::String
    form = result isa Core.Const ? "constant" : result isa Core.PartialStruct ? "partial" : "type"
    result isa Core.Const && result.val isa Union{Bool, Int} && (form = string(result.val))
    ty = Compiler.widenconst(result)
    return string(form, '\t', shown(ty))
end

function rule(@nospecialize(f::Core.Builtin), arguments::Vector{Any})::String
    result = Compiler.builtin_tfunction(Compiler.NativeInterpreter(), f, copy(arguments), nothing)
    effects = Compiler.builtin_effects(LATTICE, f, arguments, result)
    return string(describe(result), '\t', shown(effects))
end

function answer(operation::AbstractString, arguments::Vector{Any})::String
    a, b = first(arguments), last(arguments)
    wide = Compiler.widenconst
    operation == "le" && return describe(Core.Const(Compiler.:⊑(a, b)))
    operation == "tmerge" && return describe(Compiler.tmerge(a, b))
    operation == "tmeet" && return describe(Compiler.tmeet(a, wide(b)))
    operation == "typesubtract" && return describe(Compiler.typesubtract(wide(a), wide(b), 4))
    operation == "limit" && return describe(Compiler.limit_type_size(Tuple{wide(a)}, Tuple{wide(b)}, Tuple{Any}, 3, 1))
    return rule(getglobal(Core, Symbol(operation)), arguments)
end

function main(lines::Vector{String})::Nothing
    facts = Any[fact(line) for line in lines[1:findfirst(isempty, lines)-1]]
    output = IOBuffer()
    for line in lines[length(facts)+2:end]
        operation, positions... = split(line)
        arguments = Any[facts[parse(Int, position)+1] for position in positions]
        # Julia's rules throw on a few arguments that real code never has.
        println(output, try answer(operation, arguments) catch; "failed" end)
    end
    write(stdout, take!(output))
    return nothing
end

main(readlines(ARGS[1]))

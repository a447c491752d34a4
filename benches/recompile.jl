# Usage: julia recompile.jl PROGRAM CHANGES
#
# Infers and optimizes every method of PROGRAM on its declared signature, without generating machine code. Then, for
# each line of CHANGES, prints the milliseconds that evaluating it and bringing all of them up to date take.
module Recompile

const Compiler = Base.Compiler

function instances(program::Module)::Vector{Core.MethodInstance}
    found = Core.MethodInstance[]
    Base.visit(Core.methodtable) do method::Method
        is_current = method.dispatch_status & 1 == 1
        if method.module === program && is_current
            push!(found, Compiler.specialize_method(method, method.sig, Core.svec()))
        end
    end
    return found
end

function compile(roots::Vector{Core.MethodInstance})::Nothing
    interpreter = Compiler.NativeInterpreter()
    for root in roots
        Compiler.typeinf_ext(interpreter, root, Compiler.SOURCE_MODE_NOT_REQUIRED)
    end
end

function main(program::String, changes::String)::Nothing
    Base.include(Main, abspath(program))
    compile(instances(Main))
    for line in eachline(changes)
        defining = @elapsed include_string(Main, line)
        roots = instances(Main)
        println(1000 * (defining + @elapsed compile(roots)))
    end
end

end

Recompile.main(ARGS[1], ARGS[2])

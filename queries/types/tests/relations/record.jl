# Writes the questions about types that Julia's own tests ask, with Julia's answers, for `julia.rs`.
# Each line is a node (a type, numbered by its order) or a question about nodes; fields are split by tabs.

const OUTPUT = open(ARGS[1], "w")
const NUMBERS = IdDict{Any,Int}()
const ASKED = Set{String}()
# Questions are written only once the test that asks them has passed.
const PENDING = String[]

function emit(@nospecialize(key::Any), @nospecialize(fields::Any...))::Int
    println(OUTPUT, join(Any[fields...], '\t'))
    return NUMBERS[key] = length(NUMBERS)
end

function number(@nospecialize(x::Any))::Int
    haskey(NUMBERS, x) && return NUMBERS[x]
    x === Union{} && return emit(x, "bottom")
    x isa Core.TypeName && return define(x)
    parts = x isa DataType ? Any["data", number(x.name), numbers(x.parameters)...] :
            x isa Union ? Any["union", numbers(Base.uniontypes(x))...] :
            x isa UnionAll ? Any["where", number(x.var), number(x.body)] :
            x isa TypeVar ? Any["var", x.name, number(x.lb), number(x.ub)] :
            x isa Core.TypeofVararg ? Any["vararg", numbers(Any[getfield(x, i) for i in 1:2 if isdefined(x, i)])...] :
            x isa Int ? Any["int", x] : Any["value", repr(x)]
    return haskey(NUMBERS, x) ? NUMBERS[x] : emit(x, parts...)
end

numbers(@nospecialize(items::Any))::Vector{Int} = Int[number(items[i]) for i in 1:length(items)]

function define(name::Core.TypeName)::Int
    body = Base.unwrap_unionall(name.wrapper)
    own = emit(name, "name", name.module, name.name, isabstracttype(body))
    parameters = numbers(body.parameters)
    println(OUTPUT, join(Any["header", own, parameters...], '\t'))
    println(OUTPUT, join(Any["supertype", own, number(supertype(body))], '\t'))
    return own
end

function ask(question::String, @nospecialize(a::Any), @nospecialize(b::Any), @nospecialize(answer::Any))::Any
    if a isa Type && b isa Type && !Base.has_free_typevars(a) && !Base.has_free_typevars(b)
        answers = answer isa Bool ? Any[answer] : answer isa Type ? Any[number(answer)] : numbers(Any[answer[1], answer[2]...])
        push!(PENDING, join(Any[question, number(a), number(b), answers...], '\t'))
    end
    return answer
end

function settle(passed::Bool)::Nothing
    for line in PENDING
        passed && !in!(line, ASKED) && println(OUTPUT, line)
    end
    empty!(PENDING)
    return nothing
end

@nospecialize
below(a::Any, b::Any)::Bool = ask("subtype", a, b, a <: b)
specific(a::Any, b::Any)::Bool = ask("specific", a, b, Base.morespecific(a, b))
common(a::Any, b::Any)::Any = ask("intersect", a, b, typeintersect(a, b))
matched(a::Any, b::Any)::Any = ask("match", a, b, ccall(:jl_type_intersection_with_env, Any, (Any, Any), a, b))
same(a::Any, b::Any)::Bool = a isa Type && b isa Type ? below(a, b) & below(b, a) : a == b
@specialize

"Makes the comparisons in a test's condition record themselves."
function instrument(@nospecialize(condition::Any))::Any
    condition isa Expr || return condition
    head, args = condition.head, condition.args
    head === :<: && length(args) == 2 && return Expr(:call, below, args...)
    head === :>: && length(args) == 2 && return Expr(:call, below, reverse(args)...)
    head === :call && args[1] === :(==) && return Expr(:call, same, args[2:end]...)
    head in (:call, :&&, :||) && return Expr(head, map(instrument, args)...)
    return condition
end

"Replaces the macros of `Test`, and the functions whose answers are wanted."
function rewrite(@nospecialize(code::Any))::Any
    code === :typeintersect && return common
    code == :(Base.morespecific) && return specific
    code isa Expr || return code
    code.head === :const && code.args[1].args[1] === :issub && return :(const issub = $below)
    if code.head === :macrocall
        name = code.args[1]
        name in (Symbol("@test_broken"), Symbol("@test_skip"), Symbol("@test_throws")) && return nothing
        name === Symbol("@test") && return :($settle($(instrument(rewrite(code.args[3]))) === true))
        if name === Symbol("@testintersect")
            a, b = map(rewrite, code.args[3:4])
            return :($common($a, $b); $common($b, $a); $settle(true))
        end
    end
    return Expr(code.head, map(rewrite, code.args)...)
end

function record_tests(file::String, with_laws::Bool)::Nothing
    tests = Module(:Tests)
    path = joinpath(Sys.BINDIR, Base.DATAROOTDIR, "julia", "test", file)
    for statement in Meta.parseall(read(path, String)).args
        # These two repeat laws over all triples of some types, which takes a minute.
        !with_laws && statement in (:(test_properties()), :(test_intersection_properties())) && continue
        try
            Core.eval(tests, rewrite(statement))
        catch
            settle(false)
        end
    end
end

"Matches the signatures of Julia's precompiled instances against the methods of their functions."
function record_methods(stride::Int)::Nothing
    signatures = Any[]
    Base.visit(Core.methodtable) do method::Method
        push!(signatures, method.sig)
        foreach(instance -> isdispatchtuple(instance.specTypes) || push!(signatures, instance.specTypes), Base.specializations(method))
    end
    for signature in signatures[1:stride:end]
        matches = Base._methods_by_ftype(signature, 30, Base.get_world_counter())
        for match in something(matches, ())
            matched(signature, match.method.sig)
            specific(signature, match.method.sig)
        end
        settle(true)
    end
end

redirect_stdout(devnull) do
    ARGS[2] == "methods" ? record_methods(parse(Int, ARGS[3])) : record_tests(ARGS[2], "with laws" in ARGS)
end
close(OUTPUT)

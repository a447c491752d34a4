# Records of methods, their lowered code and its lines.

const OP_NOP, OP_VALUE, OP_CALL, OP_NEW, OP_SPLATNEW, OP_OPAQUE_CLOSURE, OP_FOREIGNCALL, OP_CFUNCTION, OP_ISDEFINED,
OP_THROW_UNDEF, OP_BOUNDSCHECK, OP_COPYAST, OP_PRESERVE_BEGIN, OP_PRESERVE_END, OP_NEWVAR, OP_GOTO, OP_GOTO_IF_NOT,
OP_RETURN, OP_UNREACHABLE, OP_ENTER, OP_LEAVE, OP_POP_EXCEPTION, OP_THE_EXCEPTION, OP_LATEST_WORLD,
OP_DECLARE_CONST = 0:24
const HAS_SLOT, HAS_FLAGS = 32, 64
const OPERAND_SSA, OPERAND_SLOT, OPERAND_CONST, OPERAND_GLOBAL, OPERAND_STATIC = 0:4

"The expressions whose arguments are their operands."
const PLAIN_OPS = IdDict{Any,Any}()
for (head, op) in Any[:call => OP_CALL, :new => OP_NEW, :splatnew => OP_SPLATNEW, :isdefined => OP_ISDEFINED,
    :copyast => OP_COPYAST, :gc_preserve_begin => OP_PRESERVE_BEGIN, :gc_preserve_end => OP_PRESERVE_END,
    :leave => OP_LEAVE, :pop_exception => OP_POP_EXCEPTION, :the_exception => OP_THE_EXCEPTION,
    :latestworld => OP_LATEST_WORLD, :const => OP_DECLARE_CONST]
    PLAIN_OPS[head] = op
end

mutable struct BodyWriter
    const image::Image
    const out::Bytes
    # For each static parameter, its number among those that the signature uses, or its name.
    const static_parameters::Vector{Any}
    position::Int
    # What the statement being written has besides its operation.
    slot::Int
    flags::UInt32
    operand_count::Int
    mentions_static_parameters::Bool
end

function write_method(image::Image, out::Bytes, method::Method)::Nothing
    has_source = isdefined(method, :source) && method.source !== nothing
    code = has_source ? Base.uncompressed_ir(method)::Core.CodeInfo : nothing
    table = isdefined(method, :external_mt) ? method.external_mt : nothing
    put(out, table isa Core.MethodTable ? number(image.globals, binding_of(table.module, table.name)) + 1 : 0)
    put(out, image.types, method.is_for_opaque_closure ? opaque_signature(method) : method.sig)
    put(out, image.symbols, method.file)
    put(out, max(Int(method.line), 0))
    put(out, image.symbols, method.name)
    put(out, image.modules, method.module)
    put(out, Int(method.nargs))
    put(out, Int(method.isva) | Int(method.nospecializeinfer) << 1 | Int(code !== nothing && code.propagate_inbounds) << 2)
    put(out, UInt64(method.nospecialize % UInt32))
    put(out, Int(method.max_varargs))
    put(out, code === nothing ? 0 : Int(code.inlining))
    put(out, Int(method.constprop))
    put(out, Int(method.purity))
    put(out, isdefined(method, :generator) ? number(image.values, method.generator) + 1 : 0)

    body, lines = begin_record(image.bodies), begin_record(image.lines)
    code === nothing && return put(body, 0)
    write_body(image, body, method, code)
    write_lines(image, lines, method, code)
end

function opaque_signature(method::Method)::Type
    parameters = Any[Any for _ in 1:method.nargs]
    method.isva && (parameters[end] = Vararg{Any})
    return Tuple{parameters...}
end

is_used(type::UnionAll)::Bool = ccall(:jl_has_typevar, Cint, (Any, Any), type.body, type.var) != 0

"A decoded signature has no unused variables. Such a parameter never has a value, so an undefined global stands for it."
function static_parameters(method::Method)::Vector{Any}
    parameters, used = Any[], 0
    signature = method.sig
    while signature isa UnionAll
        push!(parameters, is_used(signature) ? (used += 1) - 1 : signature.var.name)
        signature = signature.body
    end
    return parameters
end

function write_body(image::Image, out::Bytes, method::Method, code::Core.CodeInfo)::Nothing
    writer = BodyWriter(image, UInt8[], static_parameters(method), 0, 0, 0, 0, false)
    is_boxed = zeros(UInt8, length(code.slotnames))
    for position in 1:length(code.code)
        statement = code.code[position]
        writer.position, writer.slot, writer.flags = position, 0, code.ssaflags[position]
        if statement isa Expr && statement.head === :(=) && statement.args[1] isa Core.SlotNumber
            writer.slot = (statement.args[1]::Core.SlotNumber).id
            statement = statement.args[2]
            makes_box(statement) && (is_boxed[writer.slot] = 1)
        end
        statement isa Expr ? write_expression(writer, statement) : write_node(writer, statement)
    end

    put(out, length(code.code))
    put(out, writer.operand_count)
    put(out, length(code.slotnames))
    for slot in 1:length(code.slotnames)
        put(out, number(image.symbols, code.slotnames[slot]) << 1 | Int(is_boxed[slot]))
    end
    # Equal signatures share one record, so the variables that the statements mention may not be the record's.
    variables = Any[]
    signature = method.sig
    while writer.mentions_static_parameters && signature isa UnionAll
        is_used(signature) && push!(variables, signature.var)
        signature = signature.body
    end
    put_all(out, image.types, Core.svec(variables...))
    append!(out, writer.out)
    return nothing
end

makes_box(value::Any)::Bool = value isa Expr && value.head === :call && value.args[1] === GlobalRef(Core, :Box)

@noinline function put_op(writer::BodyWriter, op::Int, operand_count::Int)::Nothing
    put(writer.out, op | (writer.slot != 0 ? HAS_SLOT : 0) | (writer.flags != 0 ? HAS_FLAGS : 0))
    writer.slot != 0 && put(writer.out, writer.slot - 1)
    writer.flags != 0 && put(writer.out, UInt64(writer.flags))
    writer.operand_count += operand_count
    put(writer.out, operand_count)
end

@noinline function put_statement(writer::BodyWriter, op::Int, operands::Vector{Any})::Nothing
    put_op(writer, op, length(operands))
    for operand in operands
        put_operand(writer, operand)
    end
end

@noinline function put_statement(writer::BodyWriter, op::Int, operand::Any, ::Nothing)::Nothing
    put_op(writer, op, 1)
    put_operand(writer, operand)
end

@noinline function put_operand(writer::BodyWriter, operand::Any)::Nothing
    image = writer.image
    # The only nested call is the `(name, library)` of a `ccall` or `cglobal`, and no library is ever opened.
    operand isa Expr && operand.head === :call && (operand = operand.args[2])
    kind, index = if operand isa Core.SSAValue
        # Backwards from the statement, which is nearly always one byte; labels may order code the other way.
        distance = writer.position - operand.id
        OPERAND_SSA, distance > 0 ? 2(distance - 1) : 1 - 2distance
    elseif operand isa Core.SlotNumber
        OPERAND_SLOT, operand.id - 1
    elseif operand isa GlobalRef
        OPERAND_GLOBAL, number(image.globals, convert(Core.Binding, operand))
    elseif operand isa Expr && operand.head === :static_parameter
        parameter = writer.static_parameters[operand.args[1]::Int]
        parameter isa Int ? (OPERAND_STATIC, parameter) :
        (OPERAND_GLOBAL, number(image.globals, binding_of(Core.Intrinsics, parameter::Symbol)))
    else
        OPERAND_CONST, number(image.values, operand isa QuoteNode ? operand.value : operand)
    end
    put(writer.out, index << 3 | kind)
end

function write_node(writer::BodyWriter, node::Any)::Nothing
    if node isa Core.GotoNode
        put_op(writer, OP_GOTO, 0)
        put(writer.out, node.label - 1)
    elseif node isa Core.GotoIfNot
        put_statement(writer, OP_GOTO_IF_NOT, node.cond, nothing)
        put(writer.out, node.dest - 1)
    elseif node isa Core.ReturnNode
        isdefined(node, :val) ? put_statement(writer, OP_RETURN, node.val, nothing) : put_op(writer, OP_UNREACHABLE, 0)
    elseif node isa Core.NewvarNode
        put_statement(writer, OP_NEWVAR, node.slot, nothing)
    elseif node isa Core.EnterNode
        put_statement(writer, OP_ENTER, isdefined(node, :scope) ? Any[node.scope] : Any[])
        put(writer.out, node.catch_dest)
    else
        put_statement(writer, OP_VALUE, node, nothing)
    end
end

function write_expression(writer::BodyWriter, expression::Expr)::Nothing
    head, arguments = expression.head, expression.args
    op = get(PLAIN_OPS, head, nothing)
    if op isa Int
        # A `leave` names the blocks that turned out to need none as `nothing`.
        put_statement(writer, op, op == OP_LEAVE ? filter(is_ssa, arguments) : op == OP_ISDEFINED ? arguments[1:1] : arguments)
    elseif head === :static_parameter
        put_statement(writer, OP_VALUE, expression, nothing)
    elseif head === :boundscheck
        put_op(writer, OP_BOUNDSCHECK, 0)
    elseif head === :foreigncall
        write_foreign_call(writer, arguments)
    elseif head === :cfunction
        put_statement(writer, OP_CFUNCTION, arguments[1:2])
    elseif head === :throw_undef_if_not
        put_statement(writer, OP_THROW_UNDEF, arguments[2], nothing)
        put(writer.out, writer.image.symbols, arguments[1])
    elseif head === :new_opaque_closure && arguments[5] isa Method
        put_statement(writer, OP_OPAQUE_CLOSURE, deleteat!(copy(arguments), 5))
        put(writer.out, writer.image.methods, arguments[5])
    elseif head === :meta || head === :loopinfo || head === :inbounds || head === :inline || head === :noinline ||
           head === :aliasscope || head === :popaliasscope || head === :code_coverage_effect || head === :purity
        put_op(writer, OP_NOP, 0)
    else
        # As a call of an entry point that does not exist, it may do anything and cannot be run.
        write_foreign_call(writer, Any[QuoteNode(head), Any, Core.svec(), 0, QuoteNode(:ccall)])
    end
end

is_ssa(operand::Any)::Bool = operand isa Core.SSAValue

function write_foreign_call(writer::BodyWriter, arguments::Vector{Any})::Nothing
    target, convention = arguments[1], (arguments[5]::QuoteNode).value
    if target isa Tuple || target isa QuoteNode && target.value isa Tuple
        target = QuoteNode(getfield(target isa QuoteNode ? target.value : target, 1))
    end
    target isa String && (target = QuoteNode(Symbol(target)))
    types = arguments[3]::Core.SimpleVector
    operands = Any[target, QuoteNode(arguments[2]), types]
    append!(operands, arguments[6:end])
    put_statement(writer, OP_FOREIGNCALL, operands)
    put(writer.out, length(types))
    put(writer.out, convention isa Tuple ? Int(getfield(convention, 2)::UInt16) : 0)
    put(writer.out, (convention isa Tuple ? getfield(convention, 1) : convention) === :llvmcall)
    for type in Any[arguments[2], types...]
        writer.mentions_static_parameters |= Base.has_free_typevars(type)::Bool
    end
end

"The line of each statement, as a signed step from the one before. Code from a macro has the line of its call."
function write_lines(image::Image, out::Bytes, method::Method, code::Core.CodeInfo)::Nothing
    file = code.debuginfo.def
    put(out, image.symbols, file isa Symbol ? file : method.file)
    locations = ccall(:jl_uncompress_codelocs, Any, (Any, Int), code.debuginfo.codelocs, length(code.code))::Vector{Int32}
    previous = max(Int(method.line), 0)
    for position in 1:length(code.code)
        line = Int(locations[3position-2])
        line > 0 || (line = previous)
        put(out, line >= previous ? 2(line - previous) : 2(previous - line) - 1)
        previous = line
    end
end

# Reads sources from stdin, each ended by a NUL, and prints the `Expr` of each in the notation of `Ast`'s
# `Debug`, also ended by a NUL. A source with a syntax error gives `error`.

function dump_tree(io::IO, @nospecialize(node::Any))::Nothing
    if node isa Expr
        print(io, '(', node.head)
        for argument in node.args
            print(io, ' ')
            dump_tree(io, argument)
        end
        print(io, ')')
    elseif node isa QuoteNode
        dump_tree(io, Expr(:quotenode, node.value))
    elseif node isa GlobalRef
        dump_tree(io, Expr(:globalref, node.name))
    elseif node isa LineNumberNode
        print(io, '#', node.line)
    elseif node isa Union{Symbol,Int}
        print(io, node)
    elseif node isa Union{Bool,Nothing}
        print(io, '#', repr(node))
    elseif node isa String
        print(io, '"')
        for byte in codeunits(node)
            is_plain = 0x20 <= byte < 0x7f && byte != UInt8('"') && byte != UInt8('\\')
            is_plain ? write(io, byte) : write(io, "\\x", string(byte; base=16, pad=2))
        end
        print(io, '"')
    else
        bits = node isa Unsigned ? node : reinterpret(sizeof(node) == 4 ? UInt32 : UInt64, node)
        print(io, typeof(node), ':', string(bits; base=16))
    end
end

function main()::Nothing
    output = IOBuffer()
    for source in split(read(stdin, String), '\0')[1:end-1]
        tree = Meta.parseall(String(source))
        last = isempty(tree.args) ? nothing : tree.args[end]
        Meta.isexpr(last, (:error, :incomplete)) ? print(output, "error") : dump_tree(output, tree)
        write(output, 0x00)
    end
    write(stdout, take!(output))
    nothing
end

main()

# The tables of an image and the file that holds them. `format.rs` describes the layout.

# Compiling this script takes longer than running it, so nothing is specialized or optimized.
Base.Experimental.@optlevel 0
@nospecialize

const Bytes = Vector{UInt8}

"Records of one kind. An item gets its number when it is first mentioned, and its record later."
struct Table
    numbers::IdDict{Any,Any}
    items::Vector{Any}
    offsets::Vector{UInt32}
    bytes::Bytes
end

Table() = Table(IdDict{Any,Any}(), Any[], UInt32[], UInt8[])

"One image under construction."
struct Image
    # The package that it describes, or `nothing` for the system image.
    root::Union{Module,Nothing}
    # Mutable constants that other images hold, each with a name that reaches it.
    shared::IdDict{Any,Any}
    docstrings::IdDict{Any,Any}
    symbols::Table
    modules::Table
    names::Table
    types::Table
    values::Table
    globals::Table
    methods::Table
    bodies::Table
    lines::Table
    instances::Table
end

Image(root::Union{Module,Nothing}) = Image(root, IdDict{Any,Any}(), IdDict{Any,Any}(),
    Table(), Table(), Table(), Table(), Table(), Table(), Table(), Table(), Table(), Table())

@noinline function number(table::Table, item::Any)::Int
    found = get(table.numbers, item, nothing)
    found === nothing || return found::Int
    index = length(table.items)
    push!(table.items, item)
    table.numbers[item] = index
    return index
end

@noinline function begin_record(table::Table)::Bytes
    push!(table.offsets, UInt32(length(table.bytes)))
    return table.bytes
end

"Writes the records of the items mentioned since the last call, and tells whether there were any."
function write_pending(write_record::Function, image::Image, table::Table)::Bool
    before = length(table.offsets)
    while length(table.offsets) < length(table.items)
        item = table.items[length(table.offsets)+1]
        write_record(image, begin_record(table), item)
    end
    return length(table.offsets) > before
end

"Seven bits a byte, lowest first."
@noinline function put(out::Bytes, value::UInt64)::Nothing
    while value >= 0x80
        push!(out, (value % UInt8) | 0x80)
        value >>= 7
    end
    push!(out, value % UInt8)
    return nothing
end

put(out::Bytes, value::Int)::Nothing = put(out, UInt64(value))
put(out::Bytes, value::Bool)::Nothing = put(out, UInt64(value))
@noinline put(out::Bytes, table::Table, item::Any)::Nothing = put(out, number(table, item))

@noinline function put_fixed(out::Bytes, value::UInt64, size::Int)::Nothing
    for position in 0:size-1
        push!(out, (value >> (8position)) % UInt8)
    end
end

@noinline function put_raw(out::Bytes, source::Ptr{Cvoid}, size::Int)::Nothing
    start = length(out)
    resize!(out, start + size)
    GC.@preserve out ccall(:memcpy, Ptr{Cvoid}, (Ptr{Cvoid}, Ptr{Cvoid}, Csize_t), pointer(out) + start, source, size)
    return nothing
end

@noinline function put_text(out::Bytes, text::String)::Nothing
    put(out, sizeof(text))
    GC.@preserve text put_raw(out, Ptr{Cvoid}(pointer(text)), sizeof(text))
end

@noinline address(object::Any)::Ptr{Cvoid} = ccall(:jl_value_ptr, Ptr{Cvoid}, (Any,), object)

@noinline function text_hash(name::Symbol)::UInt64
    state = 0xcbf29ce484222325
    for byte in codeunits(String(name))
        state = (state ⊻ byte) * 0x00000100000001b3
    end
    return (state ⊻ (state >> 32)) * 0x9e3779b97f4a7c15
end

function fixed_words(words::Vector{UInt32})::Bytes
    out = UInt8[]
    GC.@preserve words put_raw(out, Ptr{Cvoid}(pointer(words)), 4length(words))
    return out
end

function write_file(path::String, image::Image, indexes::Vector{Any})::Nothing
    sections = Any[]
    for table in (image.symbols, image.modules, image.names, image.types, image.values, image.globals,
        image.methods, image.bodies, image.lines, image.instances)
        push!(sections, fixed_words(table.offsets))
        push!(sections, table.bytes)
    end
    append!(sections, indexes)

    contents = UInt8[]
    for section::Bytes in sections
        put_fixed(contents, UInt64(length(section)), 4)
    end
    for section::Bytes in sections
        append!(contents, section)
    end
    header = Vector{UInt8}("JULIENNE")
    put_fixed(header, UInt64(Base._crc32c(contents)), 4)
    file = open(path, "w")
    written = write(file, header) + write(file, contents)
    close(file)
    written == filesize(path) == length(header) + length(contents) || error("the disk is full")
    return nothing
end

# Records of symbols, types and values.

write_symbol(::Image, out::Bytes, name::Symbol)::Nothing = put_text(out, String(name))

const TYPE_BOTTOM, TYPE_DATA, TYPE_UNION, TYPE_UNIONALL, TYPE_VAR, TYPE_VARARG, TYPE_VALUE, TYPE_TYPE_VAR = 0:7

@noinline function put_all(out::Bytes, table::Table, items::Core.SimpleVector)::Nothing
    put(out, length(items))
    for index in 1:length(items)
        put(out, table, items[index])
    end
end

"0 for an undefined field, else its number plus one."
@noinline function put_field(out::Bytes, table::Table, object::Any, field::Int)::Nothing
    put(out, isdefined(object, field) ? number(table, without_streams(getfield(object, field))) + 1 : 0)
end

"A display or logger that holds one of this process's streams gets the one that the sandbox has instead."
without_streams(value::Any)::Any = value === stdout ? Core.stdout : value === stderr ? Core.stderr : value

function write_type(image::Image, out::Bytes, type::Any)::Nothing
    if type === Union{}
        put(out, TYPE_BOTTOM)
    elseif type isa DataType
        put(out, TYPE_DATA)
        put(out, image.names, type.name)
        put_all(out, image.types, type.parameters)
    elseif type isa Union
        put(out, TYPE_UNION)
        put_all(out, image.types, Core.svec(Base.uniontypes(type)...))
    elseif type isa UnionAll
        put(out, TYPE_UNIONALL)
        put(out, image.types, type.var)
        put(out, image.types, type.body)
    elseif type === Type.var
        put(out, TYPE_TYPE_VAR)
    elseif type isa TypeVar
        put(out, TYPE_VAR)
        put(out, image.symbols, type.name)
        put(out, image.types, type.lb)
        put(out, image.types, type.ub)
    elseif type isa Core.TypeofVararg
        put(out, TYPE_VARARG)
        put_field(out, image.types, type, 1)
        put_field(out, image.types, type, 2)
    else
        put(out, TYPE_VALUE)
        put(out, image.values, type)
    end
end

@noinline has_bit(bits::Ptr{Cvoid}, index::Int)::Bool =
    bits != C_NULL && isodd(unsafe_load(Ptr{UInt32}(bits), (index - 1) >> 5 + 1) >> ((index - 1) & 31))

function write_type_name(image::Image, out::Bytes, name::Core.TypeName)::Nothing
    put(out, image.modules, name.module)
    put(out, image.symbols, name.name)
    put(out, owns(image, name.module))
    owns(image, name.module) || return

    type = Base.unwrap_unionall(name.wrapper)::DataType
    put(out, isabstracttype(type))
    # `Tuple` has a `Vararg` for a parameter, and no fields of its own.
    is_tuple = name === Tuple.name
    put(out, image.types, type.super)
    put_all(out, image.types, is_tuple ? Core.svec() : type.parameters)
    has_fields = !is_tuple && length(name.names) > 0
    put_all(out, image.types, has_fields ? Base.datatype_fieldtypes(type) : Core.svec())
    put(out, image.symbols, name.singletonname)
    put(out, ismutabletype(type))
    put(out, isprimitivetype(type) ? Core.sizeof(type)::Int : 0)
    put(out, Int(name.n_uninitialized))
    put(out, Int(name.max_methods))
    put(out, Int(name.constprop_heuristic))
    put(out, name.hash % UInt64)
    put_all(out, image.symbols, name.names)
    for field in 1:length(name.names)
        put(out, Int(has_bit(name.constfields, field)) | Int(has_bit(name.atomicfields, field)) << 1)
    end
end

const VALUE_BITS, VALUE_TYPE, VALUE_TYPE_NAME, VALUE_SYMBOL, VALUE_MODULE, VALUE_STRING, VALUE_WIDE, VALUE_STRUCT,
VALUE_MUTABLE, VALUE_SVEC, VALUE_BYTES, VALUE_BOXES, VALUE_MEMORY_REF, VALUE_INTRINSIC, VALUE_SHARED,
VALUE_BIGINT = 0:15

function write_value(image::Image, out::Bytes, value::Any)::Nothing
    type = typeof(value)
    if value isa Symbol
        put(out, VALUE_SYMBOL)
        put(out, image.symbols, value)
    elseif value isa String
        put(out, VALUE_STRING)
        put_text(out, value)
    elseif value isa Type || value isa TypeVar || value isa Core.TypeofVararg
        put(out, VALUE_TYPE)
        put(out, image.types, value)
    elseif value isa Core.TypeName
        put(out, VALUE_TYPE_NAME)
        put(out, image.names, value)
    elseif value isa Module
        put(out, VALUE_MODULE)
        put(out, image.modules, value)
    elseif value isa Core.SimpleVector
        put(out, VALUE_SVEC)
        put_all(out, image.values, value)
    elseif value isa Core.IntrinsicFunction
        put(out, VALUE_INTRINSIC)
        put(out, image.symbols, nameof(value))
    elseif isprimitivetype(type) || isdefined(type, :instance) && !(value isa GenericMemory)
        write_bits(image, out, value, type)
    elseif haskey(image.shared, value)
        put(out, VALUE_SHARED)
        put(out, image.globals, image.shared[value])
    elseif value isa GenericMemory
        write_memory(image, out, value, type)
    elseif value isa GenericMemoryRef
        put(out, VALUE_MEMORY_REF)
        put(out, image.types, type)
        put(out, image.values, getfield(value, :mem))
        put(out, Core.memoryrefoffset(value) - 1)
    elseif value isa BigInt
        put(out, VALUE_BIGINT)
        put(out, image.types, type)
        put(out, objectid(value))
        put(out, value.size < 0)
        put(out, Int(abs(value.size)))
        GC.@preserve value put_raw(out, Ptr{Cvoid}(value.d), 8abs(value.size))
    else
        write_struct(image, out, value, type)
    end
end

function write_bits(image::Image, out::Bytes, value::Any, type::DataType)::Nothing
    size = Core.sizeof(type)::Int
    put(out, size > 8 ? VALUE_WIDE : VALUE_BITS)
    put(out, image.types, type)
    bytes = UInt8[]
    GC.@preserve value put_raw(bytes, address(value), size)
    if size > 8
        put_text(out, String(bytes))
    else
        bits = UInt64(0)
        for position in 1:size
            bits |= UInt64(bytes[position]) << (8(position - 1))
        end
        # An address means nothing in another process; small numbers and -1 are sentinels.
        is_address = (value isa Ptr || value isa Core.LLVMPtr) && 4096 <= bits < typemax(UInt64) - 4096
        put(out, is_address ? UInt64(0) : bits)
    end
end

"The runtime's own objects lead to all compiled code, so only their plain fields are kept."
is_runtime_object(value::Any)::Bool =
    value isa Method || value isa Core.MethodInstance || value isa Core.CodeInstance || value isa Core.MethodTable ||
    value isa Core.MethodCache || value isa Core.Binding || value isa Core.BindingPartition || value isa Task ||
    value isa GlobalRef || value isa Core.TypeMapEntry || value isa Core.TypeMapLevel || value isa Core.OpaqueClosure

is_plain(value::Any)::Bool = value isa Symbol || value isa Module || value isa Type || isbitstype(typeof(value))

function write_struct(image::Image, out::Bytes, value::Any, type::DataType)::Nothing
    put(out, ismutabletype(type) ? VALUE_MUTABLE : VALUE_STRUCT)
    put(out, image.types, type)
    ismutabletype(type) && put(out, objectid(value)::UInt64)
    put(out, nfields(value))
    is_pruned = is_runtime_object(value)
    for field in 1:nfields(value)
        if is_pruned && isdefined(value, field) && !is_plain(getfield(value, field))
            put(out, 0)
        else
            put_field(out, image.values, value, field)
        end
    end
end

function holds_pointer(type::DataType)::Bool
    type <: Ptr && return true
    for field in 1:fieldcount(type)::Int
        holds_pointer(fieldtype(type, field)::DataType) && return true
    end
    return false
end

function write_memory(image::Image, out::Bytes, memory::Any, type::DataType)::Nothing
    element = type.parameters[2]
    count = getfield(memory, :length)::Int
    is_bytes = isbitstype(element)::Bool
    put(out, is_bytes ? VALUE_BYTES : VALUE_BOXES)
    put(out, image.types, type)
    put(out, objectid(memory)::UInt64)
    put(out, count)
    if is_bytes
        size = Core.sizeof(memory)::Int
        put(out, size)
        if holds_pointer(element::DataType)
            append!(out, zeros(UInt8, size))
        else
            GC.@preserve memory put_raw(out, getfield(memory, :ptr)::Ptr{Cvoid}, size)
        end
        return
    end
    order = type.parameters[1] === :atomic ? :monotonic : :not_atomic
    for index in 1:count
        slot = Core.memoryrefnew(Core.memoryrefnew(memory), index, false)
        is_assigned = Core.memoryref_isassigned(slot, order, false)::Bool
        put(out, is_assigned ? number(image.values, Core.memoryrefget(slot, order, false)) + 1 : 0)
    end
end

# The index of the method tables. `dispatch.rs` explains the keys, and computes the same ones for calls.

const IS_TYPE, HOLDS_BOTTOM = UInt64(1) << 62, UInt64(1) << 63
const BUCKET_WIDE, BUCKET_TYPES, BUCKET_OVERLAYS = 0:2

is_kind(type::DataType)::Bool =
    type === DataType || type === UnionAll || type === Union || type === Core.TypeofBottom || type.name === Type.body.name

function upper_bound(type::Any)::Any
    while type isa UnionAll || type isa TypeVar
        type = type isa UnionAll ? type.body : type.ub
    end
    return type
end

function ancestry(type::DataType, shift::Int)::UInt64
    bits = UInt64(0)
    while type !== Any
        hash = text_hash(type.name.name) >> shift
        for step in 0:2
            bits |= UInt64(1) << ((hash >> (10step)) & 0x3ff % 62)
        end
        type = type.super
    end
    return bits
end

function argument_key(argument::Any, is_inside_type::Bool)::Tuple{UInt64,UInt64}
    type = upper_bound(argument)
    if type isa Union
        left, right = argument_key(type.a, is_inside_type), argument_key(type.b, is_inside_type)
        return left[1] & right[1], left[2] | right[2]
    elseif !(type isa DataType)
        return UInt64(0), typemax(UInt64)
    elseif is_inside_type || !is_kind(type)
        bits = ancestry(type, is_inside_type ? 4 : 34)
        return bits, bits
    elseif type.name !== Type.body.name
        return IS_TYPE, IS_TYPE | HOLDS_BOTTOM
    end
    inner = type.parameters[1]
    inner === Union{} && return IS_TYPE | HOLDS_BOTTOM, IS_TYPE | HOLDS_BOTTOM
    required, possible = argument_key(inner, true)
    return required | IS_TYPE, possible | IS_TYPE | (Base.has_free_typevars(inner) ? HOLDS_BOTTOM : UInt64(0))
end

function parameters_of(method::Method)::Core.SimpleVector
    return (Base.unwrap_unionall(method.sig)::DataType).parameters
end

function bucket_of(method::Method)::Int
    isdefined(method, :external_mt) && method.external_mt !== nothing && return BUCKET_OVERLAYS
    callee = upper_bound(parameters_of(method)[1])
    callee isa DataType || return BUCKET_WIDE
    is_kind(callee) && return BUCKET_TYPES
    return isabstracttype(callee) ? BUCKET_WIDE : Int(text_hash(callee.name.name) >> 34) + 3
end

"The same methods in bucket order."
function sort_methods(methods::Vector{Any})::Vector{Any}
    order = Int[bucket_of(methods[index]::Method) << 32 | index for index in 1:length(methods)]
    sort!(order)
    return Any[methods[entry&0xffffffff] for entry in order]
end

"Each bucket with its first method; the keys of the functions; those of the arguments; and each method's rivals."
function dispatch_sections(image::Image, methods::Vector{Any})::Vector{Any}
    buckets, functions, arguments, rival_starts, rivals = UInt32[], UInt8[], UInt8[], UInt32[], UInt32[]
    for index in 1:length(methods)
        method = methods[index]::Method
        bucket = bucket_of(method)
        if isempty(buckets) || buckets[end-1] != bucket
            push!(buckets, UInt32(bucket))
            push!(buckets, UInt32(index - 1))
        end

        parameters = parameters_of(method)
        last = parameters[length(parameters)]
        is_vararg = last isa Core.TypeofVararg
        fixed = length(parameters) - is_vararg
        for position in 1:4
            argument = position <= fixed ? parameters[position] : is_vararg && isdefined(last, :T) ? last.T : Any
            required, possible = argument_key(argument, false)
            put_fixed(position == 1 ? functions : arguments, required, 8)
            put_fixed(position == 1 ? functions : arguments, possible, 8)
        end
        is_most_specific = method.dispatch_status & 0x02 != 0
        put_fixed(arguments, UInt64(fixed << 2 | Int(is_vararg) << 1 | Int(is_most_specific)), 4)

        push!(rival_starts, UInt32(length(rivals)))
        for slot in 1:length(method.interferences)
            isassigned(method.interferences, slot) || continue
            other = get(image.methods.numbers, method.interferences[slot], nothing)
            other isa Int && push!(rivals, UInt32(other))
        end
    end
    push!(rival_starts, UInt32(length(rivals)))
    return Any[fixed_words(buckets), functions, arguments, fixed_words(rival_starts), fixed_words(rivals)]
end

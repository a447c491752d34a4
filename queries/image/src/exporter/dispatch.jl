# The index of the method tables. `dispatch.rs` explains the keys, and computes the same ones for calls.

const POSITIONS = 4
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

"""
The same methods by bucket, then by age. A table's own order differs between processes, and the list of precompiled
instances must number them as the system image does.
"""
function sort_methods(methods::Vector{Any})::Vector{Any}
    return sorted_by(bucket_of, sorted_by(age_of, methods))
end

age_of(method::Method)::Int = method.primary_world % Int32

"Keeps the order of methods with equal keys."
function sorted_by(key::Function, methods::Vector{Any})::Vector{Any}
    order = Int[key(methods[index]::Method)::Int << 32 | index for index in 1:length(methods)]
    sort!(order)
    return Any[methods[entry&0xffffffff] for entry in order]
end

function method_key(method::Method, position::Int)::Tuple{UInt64,UInt64}
    parameters = parameters_of(method)
    argument = parameters[min(position, length(parameters))]
    argument isa Core.TypeofVararg && return argument_key(isdefined(argument, :T) ? argument.T : Any, false)
    return argument_key(position <= length(parameters) ? argument : Any, false)
end

"What a method is listed under: the filter of its argument's name, or that of `Any` for a union of several."
function listing(method::Method, position::Int)::UInt64
    required, possible = method_key(method, position)
    return (required ⊻ possible) & ~HOLDS_BOTTOM == 0 ? required : UInt64(0)
end

"Lists the methods of a bucket in order, by the position that tells most of them apart. Gives that position."
function write_listing(out::Bytes, methods::Vector{Any}, members::UnitRange{Int})::Int
    best, best_groups = 1, IdDict{Any,Any}()
    for position in 1:POSITIONS
        groups = IdDict{Any,Any}()
        for index in members
            filter = listing(methods[index]::Method, position) % Int
            haskey(groups, filter) || (groups[filter] = Int[])
            push!(groups[filter]::Vector{Int}, index)
        end
        length(groups) > length(best_groups) && ((best, best_groups) = (position, groups))
    end
    for filter in sort!(Int[filter for (filter, _) in best_groups]), index in best_groups[filter]::Vector{Int}
        put_fixed(out, filter % UInt64, 8)
        put_fixed(out, UInt64(index - 1), 4)
    end
    return best
end

"The sections from `Buckets` on, for methods in bucket order."
function dispatch_sections(image::Image, methods::Vector{Any})::Vector{Any}
    buckets, listings, keys, rival_starts, rivals = UInt32[], UInt8[], UInt8[], UInt32[], UInt32[]
    start = 1
    for index in 1:length(methods)
        method = methods[index]::Method
        bucket = bucket_of(method)
        if index == length(methods) || bucket_of(methods[index+1]::Method) != bucket
            push!(buckets, UInt32(bucket))
            push!(buckets, UInt32((start - 1) << 2 | (write_listing(listings, methods, start:index) - 1)))
            start = index + 1
        end

        for position in 1:POSITIONS
            required, possible = method_key(method, position)
            put_fixed(keys, required, 8)
            put_fixed(keys, possible, 8)
        end
        parameters = parameters_of(method)
        is_vararg = parameters[length(parameters)] isa Core.TypeofVararg
        is_most_specific = method.dispatch_status & 0x02 != 0
        put_fixed(keys, UInt64((length(parameters) - is_vararg) << 2 | Int(is_vararg) << 1 | Int(is_most_specific)), 4)

        push!(rival_starts, UInt32(length(rivals)))
        for slot in 1:length(method.interferences)
            isassigned(method.interferences, slot) || continue
            other = get(image.methods.numbers, method.interferences[slot], nothing)
            other isa Int && push!(rivals, UInt32(other))
        end
    end
    push!(rival_starts, UInt32(length(rivals)))
    return Any[fixed_words(buckets), listings, keys, fixed_words(rival_starts), fixed_words(rivals)]
end

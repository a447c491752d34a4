# Records of modules and their bindings, with docstrings.

const EXPORTER = @__MODULE__

is_root(mod::Module)::Bool = parentmodule(mod) === mod || Base.is_root_module(mod)

"Whether a module is reached by name from a loaded package. Each image has its own copy of any other."
function is_reachable(mod::Module)::Bool
    is_root(mod) && return mod === Base.Compiler || Base.maybe_root_module(Base.PkgId(mod)) === mod
    parent = parentmodule(mod)
    return isdefinedglobal(parent, nameof(mod)) && getglobal(parent, nameof(mod)) === mod && is_reachable(parent)
end

const OWNERS = IdDict{Any,Any}()

@noinline function owns(image::Image, mod::Module)::Bool
    image.root === nothing && return true
    haskey(OWNERS, mod) || (OWNERS[mod] = is_reachable(mod) ? Base.moduleroot(mod) : nothing)
    return OWNERS[mod] === nothing || OWNERS[mod] === image.root
end

binding_of(mod::Module, name::Symbol)::Core.Binding = convert(Core.Binding, GlobalRef(mod, name))
partition_of(binding::Core.Binding)::Core.BindingPartition =
    Base.lookup_binding_partition(Base.get_world_counter(), binding)

"Without the names that `using M` brings, but with those of `using M: x`."
function names_of(mod::Module)::Vector{Symbol}
    found = Base.unsorted_names(mod; all=true, imported=true)
    own = Base.IdSet{Symbol}(found)
    for name in Base.unsorted_names(mod; all=true, imported=true, usings=true)
        name in own && continue
        binding = ccall(:jl_get_module_binding_or_nothing, Any, (Any, Any), mod, name)
        binding isa Core.Binding || continue
        Base.binding_kind(partition_of(binding)) == Base.PARTITION_KIND_EXPLICIT && push!(found, name)
    end
    return found
end

usings_of(mod::Module)::Vector{Any} = ccall(:jl_module_usings, Any, (Any,), mod)

"Calls `visit(binding, value)` for each constant defined in `mod` or a module inside it."
function visit_constants(visit::Function, mod::Module)::Nothing
    for name in names_of(mod)
        binding = binding_of(mod, name)
        partition = partition_of(binding)
        Base.binding_kind(partition) == Base.PARTITION_KIND_CONST || continue
        value = Base.partition_restriction(partition)
        value === EXPORTER && continue
        visit(binding, value)
        is_child = value isa Module && value !== mod && parentmodule(value) === mod && nameof(value) === name
        is_child && !(mod === Main && is_root(value)) && visit_constants(visit, value)
    end
end

function put_uuid(out::Bytes, uuid::Union{Base.UUID,Nothing})::Nothing
    bits = uuid === nothing ? UInt128(0) : uuid.value
    put(out, bits % UInt64)
    put(out, (bits >> 64) % UInt64)
end

function write_module(image::Image, out::Bytes, mod::Module)::Nothing
    put(out, image.symbols, nameof(mod))
    put(out, is_root(mod) ? 0 : number(image.modules, parentmodule(mod)) + 1)
    put_uuid(out, is_root(mod) ? Base.PkgId(mod).uuid : nothing)
    put(out, objectid(mod))
    put(out, Base.module_build_id(mod) % UInt64)
    put(out, owns(image, mod))
    owns(image, mod) || return

    location = Base.moduleloc(mod)
    put(out, image.symbols, something(location.file, Symbol("")))
    put(out, max(location.line, 0))
    put(out, max(Int(ccall(:jl_get_module_max_methods, Cint, (Any,), mod)), 0))
    put(out, ccall(:jl_get_module_infer, Cint, (Any,), mod) != 0)
    put(out, ccall(:jl_istopmod, UInt8, (Any,), mod) != 0)
    put_all(out, image.modules, Core.svec(usings_of(mod)...))
    bindings = Any[]
    for name in names_of(mod)
        mod === Main && name === nameof(EXPORTER) || push!(bindings, binding_of(mod, name))
    end
    put_all(out, image.globals, Core.svec(bindings...))
    collect_docstrings(image, mod)
end

function collect_docstrings(image::Image, mod::Module)::Nothing
    meta = Base.Docs.meta(mod; autoinit=false)
    meta isa IdDict{Any,Any} || return
    for (name, docs) in meta
        name isa Base.Docs.Binding && docs isa Base.Docs.MultiDoc || continue
        binding = binding_of(name.mod, name.var)
        haskey(image.docstrings, binding) || (image.docstrings[binding] = Any[])
        entries = image.docstrings[binding]::Vector{Any}
        for signature in docs.order
            push!(entries, signature)
            push!(entries, docstring_text(docs.docs[signature]::Base.Docs.DocStr))
        end
    end
end

function docstring_text(doc::Base.Docs.DocStr)::String
    isempty(doc.text) && return doc.object === nothing ? "" : Base.invokelatest(string, doc.object)
    text = ""
    for index in 1:length(doc.text)
        part = doc.text[index]
        # Any other interpolated object needs a renderer that only a documentation package has.
        if part isa String || part isa Symbol || part isa Int || part isa SubString{String}
            text *= string(part)::String
        end
    end
    return text
end

"The partition of a constant that came through `using` holds only its value, not where it came from."
function exporter_of(binding::Core.Binding, value::Any)::Core.Binding
    name = binding.globalref.name
    for source::Module in usings_of(binding.globalref.mod)
        Base.isexported(source, name) || continue
        partition = partition_of(binding_of(source, name))
        kind = Base.binding_kind(partition)
        is_same = Base.is_defined_const_binding(kind) && Base.partition_restriction(partition) === value
        is_same || Base.is_some_explicit_imported(kind) || continue
        return binding_of(source, name)
    end
    return binding
end

"Follows imports to the binding that defines a name."
function owner_of(binding::Core.Binding)::Core.Binding
    for _ in 1:16
        partition = partition_of(binding)
        kind = Base.binding_kind(partition)
        if Base.is_some_binding_imported(kind)
            binding = Base.partition_restriction(partition)::Core.Binding
        elseif kind == Base.PARTITION_KIND_IMPLICIT_CONST
            binding = exporter_of(binding, Base.partition_restriction(partition))
        else
            break
        end
    end
    return binding
end

const BINDING_UNDEFINED, BINDING_CONSTANT, BINDING_GLOBAL = 0:2
const ORIGIN_OWN, ORIGIN_IMPLICIT, ORIGIN_USING, ORIGIN_IMPORT = 0:3

function origin_of(kind::UInt8)::Int
    kind == Base.PARTITION_KIND_IMPORTED && return ORIGIN_IMPORT
    kind == Base.PARTITION_KIND_EXPLICIT && return ORIGIN_USING
    return Base.is_some_imported(kind) ? ORIGIN_IMPLICIT : ORIGIN_OWN
end

function write_global(image::Image, out::Bytes, binding::Core.Binding)::Nothing
    name = binding.globalref
    put(out, image.modules, name.mod)
    put(out, image.symbols, name.name)
    put(out, owns(image, name.mod))
    owns(image, name.mod) || return

    own = partition_of(binding)
    is_deprecated = own.kind & Base.PARTITION_FLAG_DEPRECATED != 0
    put(out, origin_of(Base.binding_kind(own)) | Int(Base.isexported(name.mod, name.name)) << 2 |
             Int(Base.ispublic(name.mod, name.name)) << 3 | Int(is_deprecated) << 4)
    owner = owner_of(binding)
    put(out, image.globals, owner)
    partition = partition_of(owner)
    kind = Base.binding_kind(partition)
    if Base.is_defined_const_binding(kind)
        put(out, BINDING_CONSTANT)
        put(out, image.values, Base.partition_restriction(partition))
    elseif kind == Base.PARTITION_KIND_GLOBAL || kind == Base.PARTITION_KIND_DECLARED && isdefined(owner, :value)
        put(out, BINDING_GLOBAL)
        put(out, image.types, kind == Base.PARTITION_KIND_GLOBAL ? Base.partition_restriction(partition) : Any)
        put(out, owner === binding && isdefined(owner, :value) ? number(image.values, owner.value) + 1 : 0)
    else
        put(out, BINDING_UNDEFINED)
    end
end

"An open-addressed table of record numbers plus one, keyed by the module and name that start each record."
function name_index(image::Image, table::Table)::Bytes
    slots = zeros(UInt32, nextpow(2, 2length(table.items) + 1))
    mask = length(slots) - 1
    for index in 1:length(table.items)
        item = table.items[index]
        mod, name = item isa Core.TypeName ? (item.module, item.name) : ((item::Core.Binding).globalref.mod, item.globalref.name)
        slot = Int((text_hash(name) >> 32) + 40503 * UInt64(number(image.modules, mod))) & mask
        while slots[slot+1] != 0
            slot = (slot + 1) & mask
        end
        slots[slot+1] = index
    end
    return fixed_words(slots)
end

"For each documented name: its number, and the signature and text of each docstring."
function docstring_section(image::Image)::Bytes
    out = UInt8[]
    for binding in copy(image.globals.items)
        entries = get(image.docstrings, binding, nothing)
        entries isa Vector{Any} || continue
        put(out, image.globals, binding)
        put(out, length(entries) ÷ 2)
        for index in 1:2:length(entries)
            put(out, image.types, entries[index])
            put(out, image.values, entries[index+1])
        end
    end
    return out
end

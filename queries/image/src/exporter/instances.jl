# The instances that Julia ships compiled, with the edges along which it would invalidate them.

"The instance of code that came with Julia; this script compiles more."
function shipped_instance(code::Any)::Union{Core.MethodInstance,Nothing}
    code isa Core.CodeInstance && code.owner === nothing && code.max_world == typemax(UInt) || return nothing
    is_shipped = ccall(:jl_object_in_image, UInt8, (Any,), code) != 0
    return is_shipped && code.def isa Core.MethodInstance ? code.def : nothing
end

function has_shipped_code(instance::Core.MethodInstance)::Bool
    code = isdefined(instance, :cache) ? instance.cache : nothing
    while code isa Core.CodeInstance && shipped_instance(code) === nothing
        code = isdefined(code, :next) ? code.next : nothing
    end
    return code !== nothing
end

"Edges are listed as callers, each after the signature that it looked up if that is not its callee's."
function visit_edges(visit::Function, image::Image, edges::Vector{Any})::Nothing
    signature = nothing
    for index in 1:length(edges)
        entry = isassigned(edges, index) ? edges[index] : nothing
        if entry isa Type
            signature = entry
            continue
        end
        caller = get(image.instances.numbers, shipped_instance(entry), nothing)
        caller === nothing || visit(caller, signature)
        signature = nothing
    end
end

function put_edges(out::Bytes, image::Image, edges::Vector{Any})::Nothing
    put(out, length(edges) ÷ 2)
    for index in 1:2:length(edges)
        put(out, edges[index]::Int)
        put(out, edges[index+1] === nothing ? 0 : number(image.types, edges[index+1]) + 1)
    end
end

function export_instances(folder::String)::Nothing
    # Belonging to the exporter, it owns nothing and names all that it mentions.
    image, methods = Image(EXPORTER), sort_methods(survey().methods)
    positions = IdDict{Any,Any}()
    for position in 1:length(methods)
        method = methods[position]::Method
        positions[method] = position - 1
        for instance in Base.specializations(method)
            instance isa Core.MethodInstance || continue
            # One without code of its own stands for the method at a call site that was not inferred.
            has_shipped_code(instance) || isdefined(instance, :backedges) || continue
            ccall(:jl_object_in_image, UInt8, (Any,), instance) != 0 && number(image.instances, instance)
        end
    end
    report(40)
    for instance::Core.MethodInstance in image.instances.items
        out, edges = begin_record(image.instances), Collector(Any[])
        put(out, positions[instance.def]::Int)
        put(out, image.types, instance.specTypes)
        put(out, has_shipped_code(instance))
        isdefined(instance, :backedges) && visit_edges(edges, image, instance.backedges)
        put_edges(out, image, edges.items)
    end
    report(70)
    about, edges, table = UInt8[], Collector(Any[]), Core.methodtable.backedges::Memory{Any}
    for slot in 2:2:length(table)
        isassigned(table, slot) && visit_edges(edges, image, table[slot]::Vector{Any})
    end
    put_edges(about, image, edges.items)
    finish(joinpath(folder, "precompiled.image"), image, Any[], about)
end

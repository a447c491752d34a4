# The exporter's commands. Each writes its files into a folder and prints its progress as percentages.
#
#     system FOLDER                              system.image
#     precompiled FOLDER                         precompiled.image
#     packages FOLDER SKIPPED (NAME UUID)...     UUID.image for each package loaded, except those in SKIPPED

report(percent::Int)::Nothing = (write(stdout, string(percent) * "\n"); nothing)

"What the images of one process are cut from."
struct Survey
    methods::Vector{Any}
    # The name of each mutable constant.
    constants::IdDict{Any,Any}
end

function root_modules()::Vector{Any}
    roots = Any[Core, Base, Main]
    for mod in Base.loaded_modules_order
        mod === Core || mod === Base || mod === Main || push!(roots, mod)
    end
    return roots
end

struct Collector <: Function
    items::Vector{Any}
end

(collector::Collector)(item::Any) = push!(collector.items, item)
(collector::Collector)(first::Any, second::Any) = (collector(first); collector(second))

function survey()::Survey
    found = Collector(Any[])
    for mod in root_modules()
        visit_constants(found, mod::Module)
    end
    constants, methods = IdDict{Any,Any}(), Any[]
    for index in 1:2:length(found.items)
        binding, value = found.items[index], found.items[index+1]
        ismutabletype(typeof(value)) && !haskey(constants, value) || continue
        constants[value] = binding
        value isa Core.MethodTable && append!(methods, current_methods(value))
    end
    return Survey(methods, constants)
end

"A table keeps the methods that later ones replaced."
function current_methods(table::Core.MethodTable)::Vector{Any}
    all, current = Collector(Any[]), Any[]
    Base.invokelatest(Base.visit, all, table)
    for method::Method in all.items
        # The status of a precompiled overlay method is never set.
        is_current = table === Core.methodtable ? isodd(method.dispatch_status) : !is_replaced(method, all.items)
        is_current && method.module !== EXPORTER && push!(current, method)
    end
    return current
end

function is_replaced(method::Method, others::Vector{Any})::Bool
    for other::Method in others
        other.primary_world > method.primary_world && other.sig == method.sig && return true
    end
    return false
end

function write_records(image::Image)::Nothing
    # `|` rather than `||`: every table gets its turn in each round.
    while write_pending(write_module, image, image.modules) | write_pending(write_method, image, image.methods) |
          write_pending(write_global, image, image.globals) | write_pending(write_value, image, image.values) |
          write_pending(write_type, image, image.types) | write_pending(write_type_name, image, image.names) |
          write_pending(write_symbol, image, image.symbols)
    end
end

function finish(path::String, image::Image, methods::Vector{Any}, about::Bytes)::Nothing
    write_records(image)
    for binding in keys(image.docstrings)
        number(image.globals, binding)
    end
    docstrings = docstring_section(image)
    write_records(image)
    image.root === nothing && report(85)
    indexes = Any[about, docstrings, name_index(image, image.globals), name_index(image, image.names)]
    write_file(path, image, append!(indexes, dispatch_sections(image, methods)))
end

function export_system(folder::String)::Nothing
    image = Image(nothing)
    methods = sort_methods(survey().methods)
    report(25)
    for mod in root_modules()
        number(image.modules, mod)
    end
    for method in methods
        number(image.methods, method)
    end
    write_pending(write_method, image, image.methods)
    report(60)
    about = UInt8[]
    put_text(about, abspath(Sys.BINDIR, Base.DATAROOTDIR, "julia"))
    put_text(about, Sys.STDLIB)
    put_text(about, Sys.BUILD_STDLIB_PATH)
    put_text(about, abspath(Sys.BUILD_STDLIB_PATH, "../../../../.."))
    finish(joinpath(folder, "system.image"), image, methods, about)
end

function put_packages(out::Bytes, packages::Vector{Base.PkgId})::Nothing
    put(out, length(packages))
    for package in packages
        put_text(out, package.name)
        put_uuid(out, package.uuid)
    end
end

"The packages that loading `package` loads, whatever else this process has."
function loaded_by(package::Base.PkgId)::Vector{Base.PkgId}
    compiled = Base.pkgorigins[package].cachepath
    loaded = Base.PkgId[]
    if compiled === nothing
        for mod::Module in root_modules()
            Base.identify_package(package, String(nameof(mod))) == Base.PkgId(mod) && push!(loaded, Base.PkgId(mod))
        end
    else
        for (id, _) in Base.parse_cache_header(compiled)[3]::Vector{Pair{Base.PkgId,UInt128}}
            haskey(Base.EXT_PRIMED, id) || push!(loaded, id)
        end
    end
    return loaded
end

function export_package(path::String, root::Module, found::Survey)::Nothing
    image, package = Image(root), Base.PkgId(root)
    earlier = IdDict{Any,Any}()
    for other in root_modules()
        other === root && break
        earlier[other] = true
    end
    earlier[Base.Compiler] = true
    for (value, binding) in found.constants
        haskey(earlier, Base.moduleroot((binding::Core.Binding).globalref.mod)) && (image.shared[value] = binding)
    end
    methods = Any[]
    for method::Method in found.methods
        Base.moduleroot(method.module) === root && push!(methods, method)
    end
    methods = sort_methods(methods)
    number(image.modules, root)
    for method in methods
        number(image.methods, method)
    end
    write_records(image)

    # What must be opened first: the packages that it loads, and any earlier one that it mentions.
    triggers = get(Base.EXT_PRIMED, package, Base.PkgId[])
    dependencies, loaded = copy(triggers), loaded_by(package)
    for other::Module in root_modules()
        id = Base.PkgId(other)
        is_mentioned = haskey(earlier, other) && haskey(image.modules.numbers, other)
        is_needed = other !== root && (is_mentioned || id in loaded)
        is_needed && id.uuid !== nothing && !(id in dependencies) && push!(dependencies, id)
    end
    about, extensions = UInt8[], Base.PkgId[]
    put_packages(about, triggers)
    put_packages(about, dependencies)
    for (extension, packages) in Base.EXT_PRIMED
        first(packages) == package && push!(extensions, extension)
    end
    put_packages(about, extensions)
    for extension in extensions
        put_packages(about, Base.EXT_PRIMED[extension])
    end
    finish(path, image, methods, about)
end

function export_packages(folder::String, skipped::String, requested::Vector{String})::Nothing
    preloaded = length(root_modules())
    for index in 1:2:length(requested)
        Base.require(Base.PkgId(Base.UUID(requested[index+1]), requested[index]))
    end
    report(30)
    Base.invokelatest(export_loaded, folder, skipped, root_modules()[preloaded+1:end])
end

function export_loaded(folder::String, skipped::String, roots::Vector{Any})::Nothing
    found = survey()
    for index in 1:length(roots)
        uuid = string(Base.PkgId(roots[index]::Module).uuid)
        occursin(uuid, skipped) || export_package(joinpath(folder, uuid * ".image"), roots[index]::Module, found)
        report(30 + 65index ÷ length(roots))
    end
end

function main(arguments::Vector{String})::Nothing
    # The image is of a process that was started with no script.
    empty!(ARGS)
    Base.PROGRAM_FILE = ""
    deleteat!(Base.Docs.modules, findlast(==(EXPORTER), Base.Docs.modules)::Int)
    report(10)
    if arguments[1] == "system"
        Base.invokelatest(export_system, arguments[2])
    elseif arguments[1] == "precompiled"
        Base.invokelatest(export_instances, arguments[2])
    else
        Base.invokelatest(export_packages, arguments[2], arguments[3], arguments[4:end])
    end
end

main(copy(ARGS))

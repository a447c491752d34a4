# Idioms of mature packages that look like mistakes when types alone are read.
using Printf
progress_line(name, done) = @sprintf("%s: %3u%% of %s", name, done, name)
@deprecate old_total total false
total(values) = sum(values)
struct Window
    width::Int64
end
function cell(window::Window, index::Int64)
    index <= window.width || Base.throw_boundserror(window, index)
    return index
end
only_width(window::Window, name::Symbol) = name === :width ? window.width : name::Union{}
abstract type Gauge end
mutable struct Dial{T} <: Gauge
    window::Window
    level::T
end
function Base.getproperty(gauge::G, name::Symbol) where {G <: Gauge}
    return hasfield(G, name) ? getfield(gauge, name) : getproperty(getfield(gauge, :window), name)
end
level_of(dial::Dial) = dial.level
fields_of(value) = ntuple(index -> getfield(value, index), fieldcount(typeof(value)) + 0 * rand(Int))
function described(::Type{T}) where {T <: Union{Int32, Int64}}
    if T === Int32
        bits = 32
    elseif T === Int64
        bits = 64
    end
    return bits
end
convert_foreign(::Type{T}) where {T} = nameof(T) === :Quantity ? Window(1, "m") : nothing
function rewound(source)
    if source isa Vector{UInt8}
        size = length(source)
    else
        start = position(source)
        size = 0
    end
    source isa IO && seek(source, start)
    return size
end
function by_listed_mode(mode::Symbol)
    mode in (:fast, :slow) || return 0
    if mode == :fast
        steps = 1
    elseif mode == :slow
        steps = 10
    end
    return steps
end
check_side(side) = side == 'L' || side == 'R' || throw(ArgumentError("no such side"))
function by_checked_side(side::Char)
    check_side(side)
    if side == 'L'
        sign = -1
    elseif side == 'R'
        sign = 1
    end
    return sign
end
struct Arity
    count::Union{Int64, Symbol}
end
struct Option
    arity::Arity
    name::Union{Nothing, String}
end
function fixed_count(option::Option)
    option.arity.count isa Int64 || return 0
    count::Int64 = option.arity.count
    return count
end
names_of(options::Vector{Option}) = [uppercase(option.name) for option in options if option.name !== nothing]
is_named(option, name) = option.name == name
initial(option::Option, name::String) = is_named(option, name) ? first(option.name) : ' '
function file_of(folder; strict = false)
    for name in ("a.toml", "b.toml")
        startswith(folder, name) && return name
    end
    return strict ? nothing : joinpath(folder, "a.toml")
end
loud_file(folder::String) = uppercase(file_of(folder))
folder_of(server) = server === nothing ? nothing : "servers/$server"
function headers(server::Union{Nothing, String})
    folder = folder_of(server)
    folder === nothing && return ""
    return uppercase(server)
end
function last_word(words::Vector{String})
    word::Union{Nothing, String} = nothing
    advance() = !isempty(words) && (word = pop!(words); true)
    advance() || return ""
    return uppercase(word)
end
function kind_of(node, label)
    names = label * "s"
    node.head == :call && names == label && return ArgumentError(names)
    return uppercase(names)
end
function has_call(flag::Bool)
    nodes = flag ? Expr[] : Symbol[]
    return any(node -> node isa Expr && node.args[1] == :f, nodes) ? 1 : 0
end
function last_part(text::String)
    found = match(r"(.)(.)(.)(.)(.)", text)
    found === nothing && return ""
    _, _, _, _, part = found.captures
    return uppercase(part)
end
abstract type Span end
struct Days <: Span
    count::Int64
end
Base.:-(days::Days) = Days(-days.count)
span_count(spans::Vector{<:Span}) = length(spans)
Base.:-(span::Span) = span.opposite
opposite_count(spans::Vector{Span}) = span_count(-spans)
is_plain(text) = text isa String
plain_length(text) = is_plain(text) && !isempty(text) ? 1 : 0
size_of(key::Union{Char, AbstractVector{Char}}) = size(key, 1) + length(push!(copy(key), 'a'))
size_of(key::Char) = 1
function third(values::Tuple{Int64, Int64})
    try
        return values[3]
    catch problem
        problem isa BoundsError || rethrow()
        return 0
    end
end
#= roots
progress_line(::String, ::Int64)
fields_of(::Window)
names_of(::Vector{Option})
initial(::Option, ::String)
loud_file(::String)
=#
#= calls
progress_line("a", 1), total([1]), cell(Window(1), 1), only_width(Window(1), :width)
level_of(Dial(Window(1), 2)), fields_of(Window(1)), described(Int32), convert_foreign(Int64)
rewound(UInt8[]), rewound(IOBuffer()), by_listed_mode.([:fast, :slow, :other]), by_checked_side.(['L', 'R'])
fixed_count.([Option(Arity(1), nothing), Option(Arity(:many), "a")])
names_of([Option(Arity(1), nothing), Option(Arity(1), "a")]), initial(Option(Arity(1), nothing), "a")
loud_file("x"), headers(nothing), headers("a"), last_word(String[]), last_word(["a"])
kind_of(:(f()), "a"), has_call.([true, false]), last_part("abcde"), opposite_count(Span[Days(1)]), plain_length(1), size_of('a'), size_of(['a']), third((1, 2))
=#

# Ordinary programs that are right: a tree, a queue, a scanner, options and reports.
mutable struct Tree
    key::Int
    left::Union{Nothing, Tree}
    right::Union{Nothing, Tree}
end
Tree(key) = Tree(key, nothing, nothing)
function add!(tree, key)
    side = key < tree.key ? :left : :right
    child = getfield(tree, side)
    child === nothing ? setfield!(tree, side, Tree(key)) : add!(child, key)
    return tree
end
function smallest(tree)
    while tree.left !== nothing
        tree = tree.left
    end
    return tree.key
end
height(::Nothing) = 0
height(tree::Tree) = 1 + max(height(tree.left), height(tree.right))
function by_level(tree)
    queue, keys = Union{Nothing, Tree}[tree], Int[]
    while !isempty(queue)
        node = popfirst!(queue)
        isnothing(node) && continue
        push!(keys, node.key)
        push!(queue, node.left, node.right)
    end
    return keys
end
function rotate(tree)
    @assert tree.left !== nothing
    pivot = tree.left
    tree.left = pivot.right
    pivot.right = tree
    return pivot
end
function left_key!(tree)
    if tree.left === nothing
        tree.left = Tree(0)
    end
    return tree.left.key
end
function numbers_in(text)
    characters, total = Iterators.Stateful(text), 0
    while !isempty(characters)
        total += isdigit(peek(characters)) ? 1 : 0
        popfirst!(characters)
    end
    return total
end
function split_setting(line)
    position = findfirst('=', line)
    position === nothing && return nothing, nothing
    return line[1:position - 1], line[position + 1:end]
end
function setting(line)
    name, value = split_setting(line)
    name === nothing && return ""
    return uppercase(name) * strip(value)
end
function scaled(values; limit = nothing, by = identity)
    limit = something(limit, length(values))
    return [by(value) for value in values[1:limit]]
end
function offset(values)
    position = findfirst(iszero, values)
    position === nothing && return values
    return map(value -> value + position, values)
end
function mean_known(values)
    known = collect(skipmissing(values))
    return isempty(known) ? 0.0 : sum(known) / length(known)
end
function count_large(values)
    count = 0
    for value in values
        if !ismissing(value) && value > 2 || coalesce(value < 0, false)
            count += 1
        end
    end
    return count
end
function word_counts(text)
    counts = Dict{String, Int}()
    for word in split(text)
        counts[word] = get(counts, word, 0) + 1
    end
    return first(sort!(collect(counts); by = last, rev = true), 2)
end
function describe(value)
    if value isa Number
        text = string(value + 1)
    elseif value isa AbstractString
        text = value * "!"
    else
        throw(ArgumentError("unknown"))
    end
    return text
end
mixed(flag) = describe(flag ? 1 : "a")
function doubled(flag)
    a, b = flag ? (1, 2) : ("a", "b")
    return a * b
end
function same_kind(flag)
    store = flag ? Int[] : String[]
    push!(store, flag ? 1 : "a")
    return length(store)
end
function letters(flag)
    key, total = flag ? 'a' : "ab", 0
    for letter in key
        total += Int(letter)
    end
    return total
end
struct Registry
    names::Dict{Symbol, Int}
end
blank_registry() = Registry(Dict{String, String}())
connect(; host, port = 80) = "$host:$port"
connect_with(options::Dict{Symbol, Any}) = connect(; options...)
plain(x::Int) = x
forwarding(x::Int; options...) = plain(x; options...)
function retried(text)
    local number
    while true
        number = tryparse(Int, text)
        number === nothing || break
        text = "0"
    end
    return number + 1
end
function extension(name)
    occursin('.', name) || return ""
    return name[findlast('.', name) + 1:end]
end
function version_of(text)
    (found = match(r"(\d+)\.(\d+)", text)) === nothing && return 0
    major, minor = parse.(Int, found.captures)
    return 100major + minor
end
struct Countdown
    from::Int
end
Base.iterate(c::Countdown, n = c.from) = n == 0 ? nothing : (n, n - 1)
Base.length(c::Countdown) = c.from
Base.eltype(::Type{Countdown}) = Int
countdown_sums(n) = sum(Countdown(n)) + sum(a * b for (a, b) in zip(Countdown(n), 1:n)) + first(Countdown(n))
struct Settings
    table::Dict{Symbol, Int}
end
Base.getproperty(s::Settings, name::Symbol) = getfield(s, :table)[name]
width_of(s) = s.width + 1
#= roots
add!(::Tree, ::Int64)
smallest(::Tree)
height(::Tree)
by_level(::Tree)
rotate(::Tree)
left_key!(::Tree)
numbers_in(::String)
setting(::String)
scaled(::Vector{Int64})
offset(::Vector{Int64})
mean_known(::Vector{Union{Missing, Int64}})
count_large(::Vector{Union{Missing, Int64}})
word_counts(::String)
mixed(::Bool)
doubled(::Bool)
same_kind(::Bool)
letters(::Bool)
retried(::String)
extension(::String)
version_of(::String)
countdown_sums(::Int64)
width_of(::Settings)
=#
#= calls
by_level(add!(add!(Tree(2), 1), 3))
smallest(rotate(add!(Tree(2), 1))) + height(Tree(1)) + left_key!(Tree(1))
numbers_in("a1")
setting("a") * setting("a=b")
scaled([1, 2]), offset([0, 1]), offset([1])
mean_known([1, missing]) + count_large([1, missing])
word_counts("a b a")
mixed.([true, false]), doubled.([true, false]), same_kind.([true, false]), letters.([true, false])
blank_registry()
connect_with(Dict{Symbol, Any}(:host => "here")), forwarding(1)
retried("x"), extension("a"), extension("a.b"), version_of("1.2"), version_of("")
countdown_sums(3)
width_of(Settings(Dict(:width => 1)))
=#

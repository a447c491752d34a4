# Ordinary correct code, whose inferred unions and paths admit more than can happen.
mutable struct Tree
    key::Int64
    left::Union{Nothing, Tree}
    right::Union{Nothing, Tree}
end
function insert!(tree, key)
    tree === nothing && return Tree(key, nothing, nothing)
    if key < tree.key
        tree.left = insert!(tree.left, key)
    else
        tree.right = insert!(tree.right, key)
    end
    return tree
end
height(::Nothing) = 0
height(tree::Tree) = 1 + max(height(tree.left), height(tree.right))
function built(keys)
    tree = nothing
    for key in keys
        tree = insert!(tree, key)
    end
    return height(tree)
end
mutable struct Queue
    head::Union{Nothing, Tree}
    tail::Union{Nothing, Tree}
    count::Int64
end
function append_to(queue, key)
    node = Tree(key, nothing, nothing)
    if queue.head === nothing
        queue.head = node
    else
        queue.tail.right = node
    end
    queue.tail = node
    return queue.count += 1
end
front(queue) = queue.count == 0 ? 0 : queue.head.key
function front_if_any(queue)
    queue.count > 0 || return 0
    return queue.head.key
end
function mean_of_known(readings)
    known = collect(skipmissing(readings))
    total = sum(x for x in readings if !ismissing(x); init = 0)
    positive = count(x -> !ismissing(x) && x > 0, readings)
    return total / max(length(known), 1) + positive + count(x -> isequal(x, 1), readings)
end
function parsed_numbers(words)
    numbers = filter(!isnothing, tryparse.(Int64, words))
    return [n + 1 for n in numbers]
end
function word_counts(text)
    counts = Dict{String, Int64}()
    for found in eachmatch(r"\w+", text)
        counts[found.match] = get(counts, found.match, 0) + 1
    end
    return sort!(collect(counts); by = last, rev = true)
end
function assignment(line)
    found = match(r"(?<name>\w+)=(\d+)", line)
    isnothing(found) && return nothing
    name, number = found.captures
    return uppercase(name) * found[:name] => parse(Int64, number)
end
function setting(options)
    port = options["port"]
    return port isa Int64 ? port + 1 : parse(Int64, port)
end
function retried(n)
    local result
    while true
        result = n -= 1
        n < 0 && break
    end
    return result
end
function fibonacci(n)
    known = Dict{Int64, Int64}()
    go(k) = k < 2 ? k : get!(() -> go(k - 1) + go(k - 2), known, k)
    return go(n)
end
function closure_after_test(values)
    position = findfirst(iszero, values)
    position === nothing && return values
    return map(value -> value + position, values)
end
function defaulted(values; limit = nothing)
    limit === nothing && (limit = length(values))
    return filter(value -> value < limit, values)
end
function after_a_length_test(values)
    isempty(values) && return 0
    best = nothing
    for value in values
        best = best === nothing ? value : max(best, value)
    end
    return best + 1
end
function first_by_hand(values)
    isempty(values) && return 0
    value, state = iterate(values)
    return value + state
end
total(values::Tuple) = isempty(values) ? 0 : values[1] + total(Base.tail(values))
function by_length(parts...)
    length(parts) == 1 && return parts[1]
    return parts[1] + parts[2]
end
function by_type(x::T) where {T}
    T <: AbstractString && return uppercase(x)
    return eltype(x) == Char ? x : x + 1
end
function present(values)
    0 in values || return 0
    return findfirst(iszero, values) + 1
end
any_present(values) = any(iszero, values) ? findfirst(iszero, values) + 1 : 0
const OFFSET = Ref{Union{Nothing, Int64}}(nothing)
shifted(values) = OFFSET[] === nothing ? values : map(value -> value + OFFSET[], values)
rekeyed(tree, values) = tree.left === nothing ? values : map(value -> value + tree.left.key, values)
#= roots
shifted(::Vector{Int64})
rekeyed(::Tree, ::Vector{Int64})
built(::Vector{Int64})
append_to(::Queue, ::Int64)
front(::Queue)
front_if_any(::Queue)
mean_of_known(::Vector{Union{Missing, Int64}})
parsed_numbers(::Vector{String})
word_counts(::String)
assignment(::String)
setting(::Dict{String, Union{Int64, String}})
retried(::Int64)
fibonacci(::Int64)
closure_after_test(::Vector{Int64})
defaulted(::Vector{Int64})
after_a_length_test(::Vector{Int64})
first_by_hand(::Vector{Int64})
total(::Tuple{Int64, Float64})
by_length(::Int64)
by_type(::String)
by_type(::Int64)
present(::Vector{Int64})
any_present(::Vector{Int64})
=#
#= calls
shifted([1])
rekeyed(Tree(1, nothing, nothing), [1])
built([2, 1, 3])
append_to(Queue(nothing, nothing, 0), 1)
front(Queue(nothing, nothing, 0))
front_if_any(Queue(nothing, nothing, 0))
mean_of_known([1, missing])
parsed_numbers(["1", "a"])
word_counts("a b a")
assignment("a=1")
setting(Dict{String, Union{Int64, String}}("port" => "1"))
retried(2)
fibonacci(5)
closure_after_test([0])
defaulted([0])
after_a_length_test(Int64[])
first_by_hand(Int64[])
total((1, 2.0))
by_length(1)
by_type("a")
by_type(1)
present([1])
any_present([1])
=#

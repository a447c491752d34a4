# A field that may be `nothing` can be read again after a test or a store, but not without one.
mutable struct Node
    value::Int64
    next::Union{Nothing, Node}
    cached::Union{Nothing, Float64}
end
Node(value) = Node(value, nothing, nothing)
function second(node)
    return node.next.value  # expect: no-field
end
function after_the_wrong_test(node)
    if node.value > 0
        return node.cached + 1  # expect: no-method
    end
    return 0.0
end
function only_noticed(node)
    if node.cached === nothing
        node.value += 1
    end
    return sqrt(node.cached)  # expect: no-method
end
by_identity(node) = node.next === nothing ? 0 : node.next.value
by_isnothing(node) = !isnothing(node.next) && node.next.value > 0
by_equality(node) = node.cached != nothing ? node.cached + 1 : 0.0
by_type(node) = node.next isa Node ? node.next.value : 0
two_deep(node) = node.next !== nothing && node.next.next !== nothing ? node.next.next.value : 0
has_next(node) = node.next !== nothing
by_predicate(node) = has_next(node) ? node.next.value : 0
function lazily(node)
    if node.cached === nothing
        node.cached = sqrt(node.value)
    end
    return node.cached + 1
end
function last_value(node)
    while node.next !== nothing
        node = node.next
    end
    return node.value
end
function extended(node)
    node.next = Node(1)
    return node.next.value
end
function through_a_copy(node)
    node.next === nothing && return 0
    following = node.next
    return following.value
end
#= roots
second(::Node)
after_the_wrong_test(::Node)
only_noticed(::Node)
by_identity(::Node)
by_isnothing(::Node)
by_equality(::Node)
by_type(::Node)
two_deep(::Node)
by_predicate(::Node)
lazily(::Node)
last_value(::Node)
extended(::Node)
through_a_copy(::Node)
=#
#= calls
second(Node(1))
after_the_wrong_test(Node(1))
only_noticed(Node(1))
by_identity(Node(1))
by_isnothing(Node(1))
by_equality(Node(1))
by_type(Node(1))
two_deep(Node(1))
by_predicate(Node(1))
lazily(Node(1))
last_value(Node(1))
extended(Node(1))
through_a_copy(Node(1))
=#

# What a declaration, an earlier test or a narrow `catch` does not excuse.
struct Entry
    title::Union{Nothing, String}
    parent::Union{Nothing, Entry}
end
heading(entry::Entry) = uppercase(entry.title)  # expect: no-method
function position_of(values::Vector{Int64})
    position::Int64 = findfirst(iszero, values)  # expect: no-method
    return position
end
function lookup(entries, title)
    for entry in entries
        entry.title == title && return entry
    end
    return nothing
end
parent_of(entries::Vector{Entry}) = lookup(entries, "a").parent  # expect: no-field
escaped(key::Union{Char, String}) = escape_string(key)  # expect: no-method
function interrupted(entry::Entry)
    try
        return entry.titel  # expect: no-field
    catch problem
        problem isa InterruptException && return nothing
        rethrow()
    end
end
function corners(kind::Symbol)
    if kind == :square
        count = 4
        angle = 90
    elseif kind == :triangle
        count = 3
        angle = 60
    end
    total = count  # expect: undefined-name
    return total * angle
end
function drain(entries::Vector{Entry})
    while !isempty(entries)
        entry = pop!(entries)
        isempty(entries) && return entry.tilte  # expect: no-field
    end
end
sized(::Type{T} = Int32, bytes = sizeof(T)) where {T} = bytes
#= calls
heading(Entry(nothing, nothing))
position_of([1])
parent_of(Entry[])
escaped('a')
interrupted(Entry(nothing, nothing))
corners(:circle)
drain([Entry("a", nothing)])
sized()
=#

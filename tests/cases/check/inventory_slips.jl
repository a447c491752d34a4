# Slips in a small shop's code: containers, constructors, iteration and conversions.
Base.@kwdef mutable struct Item
    name::String
    price::Float64 = 0.0
    tags::Vector{Symbol} = Symbol[]
end
struct Shelf
    items::Dict{String, Item}
end
@enum Size small large
label(size::Size) = size == small ? "S" : "L"
function misspelt_keyword(name)
    return Item(name = name, prize = 2.0)  # expect: bad-keyword
end
function forgot_name(price)
    return Item(price = price)  # expect: bad-keyword
end
function swapped(name, price)
    return Item(price, name, Symbol[])  # expect: no-method
end
function text_tag!(item)
    push!(item.tags, "new")  # expect: no-method
end
function text_price!(item)
    item.price = "3"  # expect: no-method
end
function iterates_pairs(shelf)
    total = 0.0
    for item in shelf.items
        total += item.price  # expect: no-field
    end
    return total
end
function iterates_struct(shelf)
    for item in shelf  # expect: no-method
        println(item)
    end
end
count_items(shelf) = length(shelf)  # expect: no-method
by_number(n) = label(n)  # expect: no-method
function sort_items(items)
    return sort(items)  # expect: no-method
end
function dearest(items)
    return maximum(items)  # expect: no-method
end
function absent(shelf, name)
    return get(shelf.items, name, nothing).price  # expect: no-field
end
function with_tax(prices)
    return prices + 1.0  # expect: no-method
end
function names_joined(items)
    return join(items.name, ", ")  # expect: no-field
end
function rounded(item)
    return round(item.price, 2)  # expect: no-method
end
function half_way(items)
    return items[begin:end ÷ 2](1)  # expect: no-method
end
function summary_of(item)
    info = (name = item.name, price = item.price)
    return info.cost  # expect: no-field
end
function rename(item)
    info = (name = item.name,)
    info.name = "x"  # expect: immutable-field
end
function set_first(pair)
    pair[1] = 0  # expect: no-method
end
function typed_result(item)::Int
    return item.name  # expect: no-method
end
function broadcast_text(names)
    return names .+ 1  # expect: no-method
end
function condition_on_vector(prices)
    if prices .> 1  # expect: non-boolean
        return 1
    end
    return 0
end
function parsed(text)
    return tryparse(Int, text) * 2  # expect: no-method
end
function three_of(item)
    name, price, tags = item.name => item.price  # expect: bounds
    return tags
end
#= roots
misspelt_keyword(::String)
forgot_name(::Float64)
swapped(::String, ::Float64)
text_tag!(::Item)
text_price!(::Item)
iterates_pairs(::Shelf)
iterates_struct(::Shelf)
count_items(::Shelf)
by_number(::Int64)
sort_items(::Vector{Item})
dearest(::Vector{Item})
absent(::Shelf, ::String)
with_tax(::Vector{Float64})
names_joined(::Vector{Item})
rounded(::Item)
half_way(::Vector{Item})
summary_of(::Item)
rename(::Item)
set_first(::Tuple{Int64, Int64})
typed_result(::Item)
broadcast_text(::Vector{String})
condition_on_vector(::Vector{Float64})
parsed(::String)
three_of(::Item)
=#
#= calls
misspelt_keyword("a")
forgot_name(1.0)
swapped("a", 1.0)
text_tag!(Item(name = "a"))
text_price!(Item(name = "a"))
iterates_pairs(Shelf(Dict("a" => Item(name = "a"))))
iterates_struct(Shelf(Dict()))
count_items(Shelf(Dict()))
by_number(1)
sort_items([Item(name = "a"), Item(name = "b")])
dearest([Item(name = "a"), Item(name = "b")])
absent(Shelf(Dict()), "a")
with_tax([1.0])
names_joined([Item(name = "a")])
rounded(Item(name = "a"))
half_way(Item[])
summary_of(Item(name = "a"))
rename(Item(name = "a"))
set_first((1, 2))
typed_result(Item(name = "a"))
broadcast_text(["a"])
condition_on_vector([1.0])
parsed("x")
three_of(Item(name = "a"))
=#

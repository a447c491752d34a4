abstract type Item end

struct Book <: Item
    title::String
    cents::Int
end

struct Bundle <: Item
    title::String
    books::Vector{Book}
end

price(book::Book) = book.cents
price(bundle::Bundle) = sum(price, bundle.books; init = 0)

label(item::Item) = uppercase(item.title)
label(bundle::Bundle) = invoke(label, Tuple{Item}, bundle) * " ($(length(bundle.books)) books)"

shipping(item::Item) = 250
cost(item) = price(item) + shipping(item)

function total(items)
    cents = 0
    for item in items
        cents += cost(item)
    end
    return cents
end

function catalogue(items)
    prices = Dict(label(item) => price(item) for item in items)
    return sort(collect(prices); by = last)
end

price(count::Int) = count * 3

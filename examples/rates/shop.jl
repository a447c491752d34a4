# shop.jl
const RATE = 2
price(count) = count * RATE
@noinline total(a, b) = price(a) + price(b)
is_large(a, b) = total(a, b) > 100

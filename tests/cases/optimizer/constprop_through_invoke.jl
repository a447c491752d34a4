# Constants propagate through `invoke` into the wider method.
# goal: plain(::Int64) -> Int64, dynamic calls 0, allocations 0
Base.@constprop :aggressive render(x::Real, as_text::Bool) = as_text ? string(x) : x + x
render(x::Int64, as_text::Bool) = :narrow
plain(x) = invoke(render, Tuple{Real, Bool}, x, false)
function main()
    println(plain(8))
    println(render(8, false))
end
main()

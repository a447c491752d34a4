# Removing a local untyped cell reveals the type of what was stored in it.
# goal: via_cell(::Float64) -> Float64, dynamic calls 0, allocations 0
function via_cell(x)
    cell = Ref{Any}(x)
    return cell[] * 2
end
function main()
    println(via_cell(1.25))
end
main()

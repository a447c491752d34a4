# A constant symbol passed down two calls selects one field of a mixed struct.
# goal: heavier(::Parcel) -> Float64, dynamic calls 0, allocations 0
struct Parcel
    count::Int64
    weight::Float64
    label::String
    fragile::Bool
end
lookup(p, name) = getproperty(p, name)
attribute(p, name) = lookup(p, name)
heavier(p) = attribute(p, :weight) * 2
function main()
    println(heavier(Parcel(3, 1.25, "books", false)))
end
main()

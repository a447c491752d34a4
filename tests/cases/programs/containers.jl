# Dictionaries, sets, tuples and vectors, printed in the order that Julia keeps them.
counts = Dict{String,Int}()
for word in split("the quick brown fox jumps over the lazy dog the end")
    counts[word] = get(counts, word, 0) + 1
end
println(counts)
println(sort(collect(counts); by = pair -> (-pair[2], pair[1]))[1:3])
println(Dict(:a => 1, :b => 2.5, :c => "three"))
println(Dict(i => i^2 for i in 1:10))
println(Dict((1, 2) => 'x', (3, 4) => 'y', (5, 6) => 'z'))
println(Set([3, 1, 4, 1, 5, 9, 2, 6]), " ", Set("hello"), " ", Set([1.5, 2.5]))
println(union([1, 2], [2, 3]), intersect(1:5, 4:9), setdiff(1:5, [2]), symdiff([1, 2], [2, 3]))
println(BitSet([1, 5, 70, 200]), " ", 70 in BitSet([70]))
println(merge(+, Dict(1 => 1), Dict(1 => 2, 2 => 3)), filter(p -> isodd(p.first), Dict(1 => :a, 2 => :b)))

struct Point
    x::Int
    y::Int
end
@enum Colour red green blue
println(Dict(Point(i, -i) => i for i in 1:5))
println(Dict(red => 1, green => 2, blue => 3), " ", instances(Colour), " ", Int(blue), " ", Colour(1))
println(Dict(Int => 1, String => 2, Vector{Float64} => 3, Point => 4))

seen = IdDict{Any,Int}()
for (i, key) in enumerate(Any[1, 1.0, :one, "one", (1,), Point(1, 1)])
    seen[key] = i
end
delete!(seen, 1.0)
println(seen, " ", length(seen), " ", haskey(seen, 1), " ", haskey(seen, 1.0))
vectors = [[i] for i in 1:100]
identities = Base.IdSet{Any}(vectors)
foreach(v -> delete!(identities, v), vectors[1:2:end])
println(length(identities), " ", vectors[2] in identities, " ", vectors[3] in identities, " ", [2] in identities)

queue = Int[]
for i in 1:20
    isodd(i) ? push!(queue, i) : pushfirst!(queue, i)
end
deleteat!(queue, 3:5); insert!(queue, 2, 99); splice!(queue, 4, [7, 8])
println(queue, " ", pop!(queue), " ", popfirst!(queue), " ", reverse(queue), " ", circshift(queue, 3))
mixed = Union{Int,Missing,Nothing}[1, missing, nothing]
append!(mixed, [4, missing]); deleteat!(mixed, 1)
println(mixed, " ", copy(mixed)[2:3], " ", sum(skipmissing([1, missing, 3])))
names = [("a", 1), ("b", 2), ("c", 3)]
popfirst!(names); resize!(names, 1)
println(names, " ", Vector{String}(undef, 2), " ", isassigned(Vector{Any}(undef, 1), 1))

record = (name = "Ada", age = 36)
println(record, merge(record, (age = 37, city = :London)), keys(record), values(record), pairs(record)[:age])
println(ntuple(i -> i^2, 12), map(+, (1, 2), (3, 4)), reverse((1, "a", :b)), (; record..., x = 1))
nested = Dict(:list => [1, [2, 3]], :point => Point(1, 2))
copied = deepcopy(nested)
push!(copied[:list][2], 4)
println(nested, " ", copied, " ", nested == copied)
println(hash(1), " ", hash("a"), " ", hash(:a), " ", hash(1.5), " ", hash((1, 'x')), " ", hash([1, 2]), " ", hash(Point(1, 2)))

# Sorting, broadcasting, views, reductions and lazy iterators.
values = [mod(i * 7919, 101) for i in 1:60]
println(sort(values)[1:8], sort(values; rev = true)[1:3], sortperm(values)[1:5], partialsort(values, 3), issorted(values))
println(sort(Float64.(values .- 50))[1:3], sort(["pear", "fig", "apple"]; by = length), sort([(2, 'a'), (1, 'b')]), searchsortedfirst([1, 3, 5], 4))
println(sort!([mod(i * 104729, 100003) for i in 1:3000])[1:300:end], unique(values .% 5), allunique(values), findmax(values), argmin(values))
grid = [10i + j for i in 1:3, j in 1:4]
println(grid, grid[2, :], grid[:, end], grid[[1, 3], 2:3], permutedims(grid), vec(grid)[5], size(grid))
println(grid .* [1, 2, 3] .+ 0.5, sum(grid; dims = 2), maximum(grid; dims = 1), mapslices(sum, grid; dims = 1), grid[grid .> 30])
window = @view grid[2:3, 2:3]
window .= 0
@. grid += 1
println(grid, findall(==(1), grid), count(isodd, grid), [sum(row) for row in eachrow(grid)], hcat([1, 2], [3, 4]), [1:2; 7], [[1 2]; [3 4]])
println([1 2; 3 4] * [5 6; 7 8], [1 2; 3 4] * [1, 1], [1.0 2; 3 4]^2, zeros(2), ones(Int, 1, 2), trues(3), repeat([1, 2], 2), diff([1, 4, 9]))
println(string.([1, 2], "x"), (1, 2) .+ (3, 4), ifelse.([true, false], 1, 2.0), map(x -> x > 1 ? x : "one", [1, 2]), [x for x in Int[]], map(sqrt, Int[]))
println(collect(zip(1:3, "abc")), collect(enumerate((:a, :b))), collect(Iterators.product(1:2, 1:2)), collect(Iterators.flatten([[1], [2, 3]])))
println(collect(Iterators.partition(1:5, 2)), collect(Iterators.take(Iterators.cycle([1, 2]), 5)), collect(Iterators.takewhile(<(3), Iterators.countfrom())))
println(accumulate(max, [1, 3, 2]), foldr(=>, 1:3), mapreduce(abs2, +, [1, 2]), any(iseven, 1:3), [(i, j) for i in 1:3 for j in 1:i if i != j], stack([[1, 2], [3, 4]]))
println(max((3, 9, 4)...), +(1:4...), tuple("ab"...), [Set([1])..., 2], reduce(vcat, [[1], [2, 3]]), CartesianIndices((2, 2))[3])

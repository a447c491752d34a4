# Indexing, concatenation, comprehensions and broadcasting.
m = [1 2 3; 4 5 6]
v = [10, 20, 30]
front = (1,)
println((m[end, begin], m[end], m[front..., end], v[m[1, end]], v[[end - i for i in 0:1]]))
println(([v; 1], [v v], Float64[1 2; 3 4], Int8[1; 2], [v[1:2]... 0; 1 2 3], Int[], []))
println((size([1;;]), [1; 2;; 3; 4], [1 2;;; 3 4], size([1; 2;;; 3; 4;;;; 5; 6;;; 7; 8]), Int8[1 2; 3 4;;; 5 6; 7 8]))
println([[1 2] 3; 4 5 6;;; m])

println(([i * j for i in 1:2, j in 1:3], [(i, j) for i in 1:3 for j in i:3 if i != j], [a + b for (a, b) in zip(v, v)]))
println((Float64[i + j for i in 1:2, j in 1:2], Int8[i for i in 1:5 if isodd(i)], Any[c for c in Iterators.filter(isodd, 1:3)]))
println(([i += 1 for i in 1:2 for j in 1:2], [x for x::Float64 in 1:2], sum(i for i in 1:3), [0 for _ in 1:2]))
println([i + j + k for i in 1:2 for j in 1:2 for k in 1:2])

w = zeros(3)
w .= v .* 2 .+ sqrt.([1, 4, 9])
w[2:end] .-= 1
holder = (; w)
holder.w .+= 0.5
println((w, v .^ 2, 2 .^ [1, 2], round.(w ./ 7; digits = 1), 15 .< v .<= 30, 1 < 2 .< [1, 3], .-v, map(.+, [v], [v])))
println((v .> 10 .&& v .< 30, (v .== 10) .|| (v .== 30), (@. abs(v - 25) + 1), max.([v, [0, 50, 0]]...), v', 2^-1, 2.0^3))

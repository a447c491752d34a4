using LinearAlgebra, Random

tidy(x) = round.(x; digits=9)
A = [Float64(mod(i * i + 3j * i + j, 11)) + (i == j) for i in 1:5, j in 1:5]
b = collect(1.0:5.0)
println(A * A, " ", A' * A, " ", A * b, " ", A' * b, " ", dot(b, b), " ", norm(ones(100)))
println(tidy(A \ b), " ", tidy(A' \ b), " ", tidy(inv(A)), " ", tidy(det(A)), " ", tidy(UpperTriangular(A) \ b))
println(tidy(cholesky(A' * A + I) \ b), " ", isposdef(-A' * A), " ", try ones(4, 4) \ ones(4) catch problem; problem end)
twister = MersenneTwister(42)
println(rand(twister), " ", rand(twister, 1:100, 3), " ", randn(twister), " ", sum(rand(twister, 2000)))
println(rand(Xoshiro(1)), " ", shuffle(Xoshiro(2), 1:6), " ", 0 <= rand() < 1)
for T in (UpperTriangular, LowerTriangular, UnitUpperTriangular)
    println(T(A) * A, " ", A * T(A)', " ", T(A) * b, " ", tidy(A / T(A)), " ", tidy(inv(T(A))))
end
println(Symmetric(A) * A, " ", A * Symmetric(A, :L), " ", Symmetric(A) * b, " ", Float32.(A)^2, " ", dot(Float32.(b), Float32.(b)))
println(ccall(:sqrt, Cdouble, (Cdouble,), 4.0), " ", @ccall abs((-1)::Cint)::Cint)

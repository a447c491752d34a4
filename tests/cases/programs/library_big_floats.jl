x, y = big"1.5" / 7, BigFloat(-123456.789)
for op in (+, -, *, /, rem, hypot, atan, copysign, max)
    println(op(x, y), " ", op(y, 3), " ", op(2.5, x))
end
for f in (sqrt, cbrt, exp, exp2, exp10, expm1, log, log2, log10, log1p, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, atanh)
    println(f(x))
end
println(big(pi), " ", big(ℯ), " ", sin(big(pi)), " ", log2(big(8.0)), " ", exp(big(0.0)), " ", log(big(1.0)), " ", x^y, " ", y^3, " ", big(2.0)^-2)
println(floor(y), " ", ceil(y), " ", round(y), " ", trunc(y), " ", round(Int, y), " ", round(BigInt, big"1e30" / 3), " ", modf(y), " ", frexp(y))
println(Float64(x), " ", Float32(y), " ", nextfloat(big(1.0)), " ", prevfloat(big(1.0)), " ", eps(BigFloat), " ", ldexp(x, 100), " ", exponent(y))
println(big(1) / 0, " ", -big(0.0), " ", big(0.0) / 0, " ", x < y, " ", x == x, " ", x > 0, " ", isinteger(y), " ", BigFloat(1 // 3), " ", fma(x, y, x))
println(setprecision(() -> sqrt(big(2.0)), 40), " ", BigFloat("0.1", RoundUp), " ", BigFloat("0.1", RoundDown), " ", big"1e-400", " ", big(10)^40 / 3)
println([x, y], " ", tryparse(BigFloat, "1.5x"))
println(sinpi(x), " ", cospi(big(0.5)), " ", sind(big(30.0)), " ", cosd(y), " ", try round(Int8, y) catch problem; typeof(problem) end)
using Printf
@printf("%g %g %g %.3g %10.2f %-12.1e| %+08.1f\n", big(2.5), y, big(1e-5), big(1e10), y, x, x)

# Integers and floats of any size.
println(factorial(big(30)), " ", big(2)^200, " ", big"123456789012345678901234567890" ÷ 97, " ", 10^big(25) % 7)
fibonacci(n) = foldl((pair, _) -> (pair[2], pair[1] + pair[2]), 1:n; init = (big(0), big(1)))[1]
println(fibonacci(150), " ", ndigits(fibonacci(500)), " ", sum(digits(big(2)^100)), " ", gcd(big(2)^40, big(6)^20))
println(sum(1 // big(k) for k in 1:25), " ", Float64(big(3)^50), " ", Int(big(7)), " ", big(5) < 6, " ", hash(big(5)) == hash(5))
println(parse(BigInt, "-99999999999999999999") + 1, " ", string(big(255); base = 16), " ", isqrt(big(10)^40), " ", binomial(big(100), 50))
println(sqrt(big(2.0)), " ", big(1) / 3)

# Fields that cannot be set, values of the wrong type, and keywords that are missing or mistyped.
struct Frozen
    degrees::Float64
end
mutable struct Account
    const owner::String
    balance::Float64
end
Base.@kwdef struct Settings
    name::String
    retries::Int64 = 3
end
function thaw(frozen)
    frozen.degrees += 1  # expect: immutable-field
end
function rename(account)
    account.owner = "another"  # expect: immutable-field
end
function named(options)
    options.size = 2  # expect: immutable-field
end
function in_a_tuple(pair)
    pair[1] = 2  # expect: no-method
end
function wrong_value(account)
    account.balance = "none"  # expect: no-method
end
function asserted(n)
    return (n / 2)::Int64  # expect: type-assert
end
function not_a_type(x)
    return x isa 3  # expect: type-assert
end
function promised(n)::String
    return n  # expect: no-method
end
pad(text; width::Int64 = 4) = lpad(text, width)
scale(x; by) = x * by
function keyword_type(text)
    return pad(text; width = 2.5)  # expect: type-assert
end
function keyword_missing(x)
    return scale(x)  # expect: bad-keyword
end
function field_missing(retries)
    return Settings(; retries)  # expect: bad-keyword
end
function field_misspelt(name)
    return Settings(; name, retry = 1)  # expect: bad-keyword
end
function rounded(x)
    return round(x; digit = 2)  # expect: bad-keyword
end
function one_of_two(n)
    low, high = n  # expect: bounds
end
function pair_of_three(pair)
    a, b, c = pair  # expect: bounds
end
function literal()
    return (1, 2)[3]  # expect: bounds
end
function correct(account, anything)
    account.balance = 1
    return pad("a"; width = 2), scale(2; by = 3), Settings(name = "a"), anything[1]::Int64
end
#= roots
thaw(::Frozen)
rename(::Account)
named(::@NamedTuple{size::Int64})
in_a_tuple(::Tuple{Int64, Int64})
wrong_value(::Account)
asserted(::Int64)
not_a_type(::Int64)
promised(::Int64)
keyword_type(::String)
keyword_missing(::Int64)
field_missing(::Int64)
field_misspelt(::String)
rounded(::Float64)
one_of_two(::Int64)
pair_of_three(::Pair{Int64, Int64})
literal()
correct(::Account, ::Vector{Any})
=#
#= calls
thaw(Frozen(1))
rename(Account("a", 1))
named((size = 1,))
in_a_tuple((1, 2))
wrong_value(Account("a", 1))
asserted(2)
not_a_type(1)
promised(1)
keyword_type("a")
keyword_missing(1)
field_missing(1)
field_misspelt("a")
rounded(1.5)
one_of_two(1)
pair_of_three(1 => 2)
literal()
correct(Account("a", 1), Any[1])
=#

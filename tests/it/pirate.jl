# Methods that change what abstract calls in Base can reach.
struct Anything end
struct Count <: Integer
    value::Int
end
struct Text <: AbstractString end

Base.:(==)(::Anything, ::Any) = true
Base.convert(::Type{Symbol}, ::Anything) = :anything
Base.Int(count::Count) = count.value
Base.:+(a::Count, b::Int) = a.value + b
Base.ncodeunits(::Text) = 0
Base.:!(::Anything) = false
Base.isempty(::Symbol) = false

harmless(::Anything) = 1
Base.show(io::Base.DevNull, ::Anything, ::Anything) = nothing
